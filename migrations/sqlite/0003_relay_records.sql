CREATE TABLE `relay_records` (
	`topic` text NOT NULL,
	`key` text NOT NULL,
	`revision` integer NOT NULL,
	`value` text NOT NULL,
	PRIMARY KEY(`topic`, `key`)
);
