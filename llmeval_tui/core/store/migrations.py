"""The store's format. Append a migration to change it; never edit one that was released."""

APPLICATION_ID = 0x4C4C4556  # "LLEV"

_TO_1 = """
CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    info TEXT NOT NULL,
    options TEXT NOT NULL,
    settings TEXT,
    directory TEXT,
    suite_path TEXT,
    baseline TEXT
);
CREATE TABLE cases (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    id TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    complexity TEXT NOT NULL,
    tags TEXT NOT NULL,
    critical INTEGER NOT NULL,
    body TEXT,
    PRIMARY KEY (run, position),
    UNIQUE (run, id)
);
CREATE TABLE answers (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    case_id TEXT NOT NULL,
    configuration_id TEXT NOT NULL,
    repeat INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,
    reusable INTEGER NOT NULL,
    generated_at REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, position)
);
CREATE INDEX answers_by_key ON answers (run, case_id, configuration_id, repeat);
CREATE INDEX reusable_answers ON answers (fingerprint) WHERE reusable;
CREATE TABLE trials (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    case_id TEXT NOT NULL,
    configuration_id TEXT NOT NULL,
    repeat INTEGER NOT NULL,
    status TEXT NOT NULL,
    eligible INTEGER NOT NULL,
    fresh INTEGER NOT NULL,
    error_category TEXT,
    elapsed_ms REAL,
    reuse_ms REAL,
    tokens INTEGER,
    cost_usd REAL,
    judged INTEGER NOT NULL,
    judge_usd REAL,
    judge_score REAL,
    steps INTEGER,
    checks TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, position)
);
CREATE TABLE judge_replies (
    fingerprint TEXT NOT NULL,
    run INTEGER REFERENCES runs ON DELETE CASCADE,
    generated_at REAL NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (fingerprint, run)
);
CREATE INDEX judge_replies_by_run ON judge_replies (run);
CREATE TABLE spend (
    day TEXT PRIMARY KEY,
    usd REAL NOT NULL
);
CREATE TABLE calibrations (
    identity TEXT PRIMARY KEY,
    calibrated_at REAL NOT NULL,
    sentence TEXT NOT NULL
);
CREATE TABLE labels (
    suite_id TEXT NOT NULL,
    id TEXT NOT NULL,
    passes INTEGER NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (suite_id, id)
);
CREATE TABLE pairwise (
    run_a TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    configuration_a TEXT NOT NULL,
    run_b TEXT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    configuration_b TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run_a, configuration_a, run_b, configuration_b)
);
CREATE TABLE counts (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    body TEXT NOT NULL
);
"""

_TO_2 = """
ALTER TABLE trials ADD COLUMN scored TEXT NOT NULL DEFAULT '[]';
ALTER TABLE trials ADD COLUMN scores TEXT NOT NULL DEFAULT '[]';
ALTER TABLE trials ADD COLUMN user_usd REAL DEFAULT 0;
ALTER TABLE cases ADD COLUMN group_name TEXT NOT NULL DEFAULT '';
ALTER TABLE cases ADD COLUMN identities TEXT NOT NULL DEFAULT '';
ALTER TABLE cases ADD COLUMN content TEXT NOT NULL DEFAULT '';
ALTER TABLE labels ADD COLUMN shuffle TEXT;
ALTER TABLE calibrations ADD COLUMN labels TEXT;
CREATE TABLE attachments (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (run, sha256)
);
"""

_TO_3 = """
CREATE TABLE pages (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    fields TEXT NOT NULL,
    number INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (run, fields, number)
);
"""

MIGRATIONS: tuple[str, ...] = (_TO_1, _TO_2, _TO_3)
"""Script N takes a store from format N to N + 1. Statements are split at semicolons."""

NEW_STORE = (*MIGRATIONS, "DROP INDEX reusable_answers")
"""`Store.index_answers` makes it again. Older stores keep it, as a full disk could not drop it."""
