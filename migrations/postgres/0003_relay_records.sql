CREATE TABLE "vouchlog"."relay_records" (
	"topic" text NOT NULL,
	"key" text NOT NULL,
	"revision" bigint NOT NULL,
	"value" text NOT NULL,
	CONSTRAINT "relay_records_topic_key_pk" PRIMARY KEY("topic","key")
);
