//! Embeddings of nodes' summaries and titles. Each goes when its node does, or changes. The caller audits.

use crate::{Error, Result, Tx};

/// The text that stands for a node.
macro_rules! gist {
    () => {
        "coalesce(nullif(data_json ->> 'summary', ''), nullif(data_json ->> 'title', ''))"
    };
}

impl Tx<'_> {
    pub fn last_node_id(&self) -> Result<i64> {
        Ok(self.one("SELECT coalesce(max(id), 0) FROM nodes", [], |row| Ok(row.get(0)?))?.unwrap_or_default())
    }

    /// The first `limit` nodes after the id `after` that have a text, and no embedding by `model`.
    pub fn unembedded(&self, model: &str, after: i64, limit: u32) -> Result<Vec<(i64, String)>> {
        let sql = concat!(
            "SELECT id, ",
            gist!(),
            " AS gist FROM nodes WHERE id > ?1 AND CASE WHEN json_valid(data_json) THEN typeof(gist) = 'text' END
             AND NOT EXISTS (SELECT 1 FROM embeddings WHERE node = id AND model = ?2) ORDER BY id LIMIT ?3"
        );
        self.all(sql, (after, model, limit), |row| {
            let text = row.get_ref(1)?.as_bytes().map_err(|_| Error::Damaged)?;
            Ok((row.get(0)?, String::from_utf8_lossy(text).into_owned()))
        })
    }

    /// Does nothing if the node has been erased since `text` was read from it, or says something else now.
    pub fn put_embedding(&self, node: i64, text: &str, model: &str, vector: &[f32]) -> Result<()> {
        let sql = concat!("REPLACE INTO embeddings SELECT id, ?1, ?2 FROM nodes WHERE id = ?3 AND ?4 = ", gist!());
        let bytes: Vec<u8> = vector.iter().flat_map(|part| part.to_le_bytes()).collect();
        self.run(sql, (model, bytes, node, text)).map(drop)
    }

    /// The nodes whose cosine with the unit vector `query` is `least` or more: nearest first, and then latest.
    pub fn nearest(&self, model: &str, query: &[f32], least: f32) -> Result<Vec<i64>> {
        self.store.widen_cache()?;
        let mut near = Vec::new();
        self.each("SELECT node, vector FROM embeddings WHERE model = ? ORDER BY node DESC", [model], |row| {
            let (parts, _) = row.get_ref(1)?.as_blob().map_err(|_| Error::Damaged)?.as_chunks();
            let cosine: f32 = parts.iter().zip(query).map(|(part, other)| f32::from_le_bytes(*part) * other).sum();
            near.extend((cosine >= least).then_some((cosine, row.get::<_, i64>(0)?)));
            Ok(())
        })?;
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(near.into_iter().map(|(_, node)| node).collect())
    }
}
