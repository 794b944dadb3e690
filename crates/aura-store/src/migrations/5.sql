-- What a node's summary or title means, as little-endian f32s. `model` stands for the model that said so.
CREATE TABLE embeddings (
    node INTEGER PRIMARY KEY REFERENCES nodes ON DELETE CASCADE,
    model TEXT NOT NULL,
    vector BLOB NOT NULL
);

CREATE TRIGGER stale_embedding AFTER UPDATE OF data_json ON nodes BEGIN
    DELETE FROM embeddings WHERE node = old.id;
END;
