"""The library's tables. Step N of MIGRATIONS turns format N into format N + 1; a released step never changes.

`start`, `end` and `time` are seconds in a recording, which is one run over one source. `at` and `until` are Unix times.
"""

APPLICATION_ID = int.from_bytes(b"Strm")
# Events that last longer have an index of their own, so that a query by time need look back only this far.
LONG_EVENT = 900

_FORMAT_1 = """
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    live INTEGER NOT NULL,
    gone INTEGER NOT NULL DEFAULT 0,
    -- The rest describes a file as it was when it was read. `recipe` is NULL until it has been read to its end.
    path BLOB,
    size INTEGER,
    modified INTEGER,
    sample TEXT,
    recipe TEXT,
    embedded INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sources_by_name ON sources (name);

CREATE TABLE recordings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL REFERENCES sources,
    run TEXT NOT NULL,
    complete INTEGER,  -- NULL without a summary
    kept_from REAL NOT NULL,  -- before this second, only what is starred is left
    header TEXT NOT NULL,
    UNIQUE (source, run)
);

-- What was watched without a gap, or a step of the clock.
CREATE TABLE stretches (
    recording INTEGER NOT NULL REFERENCES recordings ON DELETE CASCADE,
    start REAL NOT NULL,
    end REAL NOT NULL,
    at REAL NOT NULL,
    PRIMARY KEY (recording, start)
) WITHOUT ROWID;

-- With a `track`, the visit of a tracked object.
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    recording INTEGER NOT NULL REFERENCES recordings,
    source INTEGER NOT NULL,
    concept TEXT NOT NULL,
    track INTEGER,
    start REAL NOT NULL,
    end REAL NOT NULL,
    at REAL NOT NULL,
    until REAL NOT NULL,
    score REAL NOT NULL,
    still REAL NOT NULL,
    open INTEGER NOT NULL,
    starred INTEGER NOT NULL DEFAULT 0,
    details TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (at, until, source, concept);
CREATE INDEX events_by_concept ON events (concept, recording, start, end, score);
CREATE INDEX events_by_recording ON events (recording, start);
CREATE INDEX long_events ON events (until) WHERE until - at > 900;
CREATE INDEX open_events ON events (recording) WHERE open;
CREATE INDEX starred_events ON events (recording, start, end) WHERE starred;
CREATE UNIQUE INDEX visits ON events (recording, track) WHERE track IS NOT NULL;

CREATE TABLE paths (event INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE, rows TEXT NOT NULL);

CREATE TABLE stays (
    event INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    zone TEXT NOT NULL,
    start REAL NOT NULL,
    end REAL,
    PRIMARY KEY (event, zone, start)
) WITHOUT ROWID;
CREATE INDEX stays_by_zone ON stays (zone);

CREATE TABLE thumbnails (
    recording INTEGER NOT NULL REFERENCES recordings,
    time REAL NOT NULL,
    jpeg BLOB NOT NULL,
    UNIQUE (recording, time)
);

-- The library's `own` clips are named from its folder, and it may delete them. Others have absolute paths.
CREATE TABLE clips (
    path BLOB PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings,
    start REAL NOT NULL,
    end REAL NOT NULL,  -- its start, until it is saved
    own INTEGER NOT NULL,
    size INTEGER NOT NULL
) WITHOUT ROWID;
CREATE INDEX clips_by_recording ON clips (recording, start);

CREATE TABLE words (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings,
    start REAL NOT NULL,
    end REAL NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX words_by_recording ON words (recording, start);
CREATE VIRTUAL TABLE terms USING fts5 (stems, tokenize = ascii);
CREATE TRIGGER forget_terms AFTER DELETE ON words BEGIN DELETE FROM terms WHERE rowid = old.id; END;

CREATE TABLE embeddings (
    id INTEGER PRIMARY KEY,
    recording INTEGER NOT NULL REFERENCES recordings,
    start REAL NOT NULL,
    end REAL NOT NULL,
    vector BLOB NOT NULL,
    UNIQUE (recording, start)
);
-- The coarse index of the embeddings. A `partition` is a camera's id, or 0 for all files.
CREATE TABLE unindexed (embedding INTEGER PRIMARY KEY REFERENCES embeddings ON DELETE CASCADE, partition INTEGER);
CREATE INDEX unindexed_by_partition ON unindexed (partition);
CREATE TABLE blocks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    first INTEGER NOT NULL,
    last INTEGER NOT NULL,
    centre BLOB NOT NULL,
    entries BLOB NOT NULL,
    codes BLOB NOT NULL
);
CREATE INDEX blocks_by_range ON blocks (last, first);

CREATE TABLE logs (path BLOB PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID;
"""

# The settings that a file is read with, as JSON.
_FORMAT_2 = "ALTER TABLE sources ADD options TEXT"

MIGRATIONS = [_FORMAT_1, _FORMAT_2]
