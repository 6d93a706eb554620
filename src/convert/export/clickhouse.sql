-- The schema for `zonetick export --format clickhouse`, for ClickHouse 18.16 and later. It goes in the current database.

-- The key is the same whenever one event of one recording is loaded, so a row that comes again replaces the one before.
-- ClickHouse does that in its own time: read this table with FINAL, as the views do.
CREATE TABLE IF NOT EXISTS events
(
    trace String,     -- tells the recording from all others
    started DateTime, -- when it began
    run String,
    host String,
    labels Nested(key String, value String),

    kind String,
    state String, -- finished, unfinished or flawed
    name String,
    function String,
    file String,
    line UInt32,

    process String,
    process_id UInt64,
    thread String,
    thread_id UInt64,
    depth UInt32,
    parent String,

    time_ns Int64, -- of its begin, from the start of the recording
    duration_ns UInt64,
    self_ns UInt64,
    tie UInt32, -- counts the thread's events of this kind that end in the same nanosecond

    text String,
    arguments Nested(key String, value String),
    value Float64,
    id UInt64,
    amount UInt64
)
ENGINE = ReplacingMergeTree
PARTITION BY toYYYYMM(started)
ORDER BY (kind, name, trace, process_id, thread_id, thread, time_ns, depth, duration_ns, id, tie);

-- One row a recording. Its value is its length in nanoseconds, and its amount the events that it lost. Its state is
-- flawed if it was cut short or damaged.
CREATE VIEW IF NOT EXISTS traces AS SELECT * FROM events FINAL WHERE kind = 'trace';

-- What `zonetick stats` counts.
CREATE VIEW IF NOT EXISTS zones AS SELECT * FROM events FINAL WHERE kind = 'zone' AND state = 'finished';
CREATE VIEW IF NOT EXISTS frames AS SELECT * FROM events FINAL WHERE kind = 'frame' AND state = 'finished';
CREATE VIEW IF NOT EXISTS spans AS SELECT * FROM events FINAL WHERE kind = 'span' AND state = 'finished';
CREATE VIEW IF NOT EXISTS gpu_zones AS SELECT * FROM events FINAL WHERE kind = 'gpu' AND state = 'finished';
CREATE VIEW IF NOT EXISTS plots AS SELECT * FROM events FINAL WHERE kind = 'plot';
CREATE VIEW IF NOT EXISTS messages AS SELECT * FROM events FINAL WHERE kind = 'message';
