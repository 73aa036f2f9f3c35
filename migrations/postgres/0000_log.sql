CREATE TABLE "vouchlog"."annexes" (
	"log_index" bigint PRIMARY KEY NOT NULL,
	"annex" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "vouchlog"."answers" (
	"key" text PRIMARY KEY NOT NULL,
	"digest" text NOT NULL,
	"at" bigint NOT NULL,
	"answer" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "vouchlog"."entries" (
	"log_index" bigint PRIMARY KEY NOT NULL,
	"leaf" text NOT NULL
);
--> statement-breakpoint
CREATE TABLE "vouchlog"."postings" (
	"term" bigint NOT NULL,
	"log_index" bigint NOT NULL,
	CONSTRAINT "postings_term_log_index_pk" PRIMARY KEY("term","log_index")
);
--> statement-breakpoint
CREATE TABLE "vouchlog"."snapshot_parts" (
	"log_size" bigint NOT NULL,
	"table_name" text NOT NULL,
	"part" integer NOT NULL,
	"data" "bytea" NOT NULL,
	CONSTRAINT "snapshot_parts_log_size_table_name_part_pk" PRIMARY KEY("log_size","table_name","part")
);
--> statement-breakpoint
CREATE TABLE "vouchlog"."snapshots" (
	"version" integer NOT NULL,
	"log_size" bigint NOT NULL,
	"manifest" text NOT NULL,
	CONSTRAINT "snapshots_version_log_size_pk" PRIMARY KEY("version","log_size")
);
--> statement-breakpoint
CREATE TABLE "vouchlog"."tiles" (
	"level" integer NOT NULL,
	"tile_index" bigint NOT NULL,
	"root" "bytea" NOT NULL,
	"hashes" "bytea" NOT NULL,
	CONSTRAINT "tiles_level_tile_index_pk" PRIMARY KEY("level","tile_index")
);
--> statement-breakpoint
CREATE INDEX "answers_at" ON "vouchlog"."answers" USING btree ("at");