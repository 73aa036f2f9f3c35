import journal from './meta/_journal.json';
import m0000 from './0000_log.sql';
import m0001 from './0001_tile_nodes.sql';

  export default {
    journal,
    migrations: {
      m0000,
m0001
    }
  }
  