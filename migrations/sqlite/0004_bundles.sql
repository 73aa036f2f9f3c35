CREATE TABLE `bundles` (
	`last_index` integer PRIMARY KEY NOT NULL,
	`data` blob NOT NULL
);
