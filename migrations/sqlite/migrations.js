import journal from './meta/_journal.json';
import m0000 from './0000_log.sql';
import m0001 from './0001_tile_nodes.sql';
import m0002 from './0002_shut_out_rule_1.sql';
import m0003 from './0003_relay_records.sql';
import m0004 from './0004_bundles.sql';

  export default {
    journal,
    migrations: {
      m0000,
m0001,
m0002,
m0003,
m0004
    }
  }
  