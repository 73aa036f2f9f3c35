CREATE TABLE `annexes` (
	`log_index` integer PRIMARY KEY NOT NULL,
	`annex` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `answers` (
	`key` text PRIMARY KEY NOT NULL,
	`digest` text NOT NULL,
	`at` integer NOT NULL,
	`answer` text NOT NULL
);
--> statement-breakpoint
CREATE INDEX `answers_at` ON `answers` (`at`);--> statement-breakpoint
CREATE TABLE `entries` (
	`log_index` integer PRIMARY KEY NOT NULL,
	`leaf` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `postings` (
	`term` integer NOT NULL,
	`log_index` integer NOT NULL,
	PRIMARY KEY(`term`, `log_index`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `recent_postings` (
	`term` integer NOT NULL,
	`log_index` integer NOT NULL,
	PRIMARY KEY(`term`, `log_index`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `snapshot_parts` (
	`log_size` integer NOT NULL,
	`table_name` text NOT NULL,
	`part` integer NOT NULL,
	`data` blob NOT NULL,
	PRIMARY KEY(`log_size`, `table_name`, `part`)
);
--> statement-breakpoint
CREATE TABLE `snapshots` (
	`version` integer NOT NULL,
	`log_size` integer NOT NULL,
	`manifest` text NOT NULL,
	PRIMARY KEY(`version`, `log_size`)
);
--> statement-breakpoint
CREATE TABLE `tiles` (
	`level` integer NOT NULL,
	`tile_index` integer NOT NULL,
	`root` blob NOT NULL,
	`hashes` blob NOT NULL,
	PRIMARY KEY(`level`, `tile_index`)
);
