CREATE TABLE "vouchlog"."bundles" (
	"last_index" bigint PRIMARY KEY NOT NULL,
	"data" "bytea" NOT NULL
);
