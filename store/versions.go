package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
)

// lineage is the versions that one is made of, itself included. $1 is the dataset, and $2 the version.
const lineage = `WITH RECURSIVE lineage (version, parent) AS (
		SELECT version, parent FROM uploads WHERE dataset_id = $1 AND version = $2
		UNION ALL SELECT u.version, u.parent FROM uploads u
			JOIN lineage l ON u.dataset_id = $1 AND u.version = l.parent) `

func noSuchVersion(id string, version int) error {
	return fault.New(fault.NotFound, "there is no version %d of dataset %s", version, fault.Quote(id))
}

// Version is one step in a dataset's history: an upload, or a return to an earlier version.
type Version struct {
	Version   int            `json:"version"`
	Parent    int            `json:"parent" doc:"The version that it adds to or, if it has no file, goes back to."`
	CreatedAt time.Time      `json:"created_at"`
	Name      string         `json:"name" doc:"That of its file, if it is known."`
	Bytes     int64          `json:"bytes" doc:"Those of its file, or 0."`
	Change    *ingest.Growth `json:"change,omitempty" doc:"What its file changed, if that was appended and recorded."`
	InForce   bool           `json:"in_force" doc:"Whether the newest version builds on it."`
	Pruned    bool           `json:"pruned" doc:"Whether its file has been dropped. Its rows stay."`
	MadeBy    CallerKind     `json:"made_by,omitempty" enum:"owner,token,source" doc:"The server's own token, a named one, or the dataset's source, if that was recorded."`
	TokenName string         `json:"token_name,omitempty" doc:"That of a named token. Only the server's own token is told."`
}

// Versions lists some of a dataset's versions, newest first: those before a given version, unless that is 0.
func (s *Store) Versions(ctx context.Context, d Dataset, before, limit int) ([]Version, error) {
	scan := func(row scanner) (v Version, err error) {
		var created int64
		var change []byte
		err = row.Scan(&v.Version, &v.Parent, &created, &v.Name, &v.Bytes, &change, &v.InForce, &v.Pruned, &v.MadeBy,
			&v.TokenName)
		if err != nil {
			return v, err
		}
		v.CreatedAt = time.UnixMilli(created).UTC()
		err = json.Unmarshal(change, &v.Change)
		return v, err
	}
	return list(s.read(ctx), scan, lineage+`SELECT version, parent, created_at, name, `+fileBytes+`, change,
		version IN (SELECT version FROM lineage), length(content) = 0 AND file_bytes IS NOT NULL, made_by, token_name
		FROM uploads
		WHERE dataset_id = $1 AND version <= $2 AND version < $3 ORDER BY version DESC LIMIT $4`,
		d.ID, d.Version, cmp.Or(before, d.Version+1), limit)
}
