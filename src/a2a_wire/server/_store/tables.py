"""The store's tables. A new store is made in format 1, and then upgraded like any other.

An upgrade only adds tables, so that workers of the release before keep working during a deploy.
"""

FORMAT = 2
FORMAT_1 = """
CREATE TABLE a2a_format (version BIGINT NOT NULL);
INSERT INTO a2a_format VALUES (1);
CREATE TABLE a2a_tasks (
    id TEXT PRIMARY KEY,
    context_id BYTEA NOT NULL,      -- in UTF-8, since a caller's text may hold a NUL
    owner TEXT NOT NULL,            -- key_of(tenant, owner)
    context TEXT NOT NULL,          -- key_of(that, context id)
    is_private BIGINT NOT NULL,     -- 0 if a stranger could guess the context
    created BIGINT NOT NULL,        -- in microseconds
    updated BIGINT NOT NULL,        -- the time of the status, in microseconds
    state BIGINT NOT NULL,          -- 0 for a direct answer, which only conversations show
    event_count BIGINT NOT NULL,
    version BIGINT NOT NULL,
    write_id BIGINT NOT NULL,       -- random for each write, and negative after a recall
    lease BIGINT);                  -- when it runs out, in milliseconds, or NULL if none
CREATE INDEX a2a_tasks_newest ON a2a_tasks (owner, updated, id, state);
CREATE INDEX a2a_tasks_in_context ON a2a_tasks (context, created);
CREATE INDEX a2a_tasks_at_work ON a2a_tasks (lease) WHERE lease IS NOT NULL;
CREATE INDEX a2a_tasks_at_rest ON a2a_tasks (updated) WHERE lease IS NULL;
CREATE TABLE a2a_snapshots (
    task_id TEXT PRIMARY KEY REFERENCES a2a_tasks ON DELETE CASCADE,
    event_count BIGINT NOT NULL,    -- how many events it includes
    follow_ups TEXT NOT NULL,       -- in JSON, as in Snapshot
    task BYTEA NOT NULL);
CREATE TABLE a2a_events (
    task_id TEXT NOT NULL REFERENCES a2a_tasks ON DELETE CASCADE,
    event_count BIGINT NOT NULL,    -- the number of the batch's last event
    written BIGINT NOT NULL,        -- in milliseconds
    events BYTEA NOT NULL,          -- a MessagePack array of StreamResponses
    PRIMARY KEY (task_id, event_count));
CREATE INDEX a2a_events_oldest ON a2a_events (written);
CREATE TABLE a2a_webhooks (
    task_id TEXT NOT NULL REFERENCES a2a_tasks ON DELETE CASCADE,
    id TEXT NOT NULL,
    protocol_version TEXT NOT NULL,
    config BYTEA NOT NULL,
    delivered BIGINT NOT NULL,      -- it has been told of the events up to this number,
    wanted BIGINT NOT NULL,         -- and must be told of those up to this one
    due BIGINT NOT NULL DEFAULT 0,  -- no worker takes it before this time, in milliseconds
    failures BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (task_id, id));
CREATE INDEX a2a_webhooks_behind ON a2a_webhooks (due) WHERE delivered < wanted
"""

# These may exist already, if the store was set back to format 1 for a return to a2a-wire 0.3.
ADDED_IN_FORMAT_2 = """
CREATE TABLE IF NOT EXISTS a2a_notes (
    task_id TEXT PRIMARY KEY REFERENCES a2a_tasks ON DELETE CASCADE,
    notes TEXT NOT NULL);           -- in JSON: what a turn leaves for the next, such as call.state
CREATE TABLE IF NOT EXISTS a2a_agent (
    id BIGINT PRIMARY KEY,          -- always 1, so that there is one row at most
    name TEXT NOT NULL);            -- key_of(the name on the agent's card)
CREATE TABLE IF NOT EXISTS a2a_deletions (
    owner_hash TEXT PRIMARY KEY,    -- of an owner whose tasks were deleted, and not the name itself
    deleted BIGINT NOT NULL)        -- in microseconds
"""
