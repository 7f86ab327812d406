package store

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
)

func (s session) addUpload(id string, v NewVersion) error {
	_, err := s.exec(`INSERT INTO uploads (dataset_id, version, parent, options, created_at, content, name, change)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`, id, v.Number, v.Parent, jsonText(v.Upload.Options), now(),
		append([]byte{}, v.Upload.File...), v.Upload.Name, jsonText(v.Change))
	return err
}

// Upload returns the upload that made a version, as it came.
func (s *Store) Upload(ctx context.Context, id string, version int) (upload ingest.Upload, err error) {
	var options []byte
	err = s.read(ctx).row(`SELECT content, options, name FROM uploads
		WHERE dataset_id = $1 AND version = $2 AND length(content) > 0`, id, version).
		Scan(&upload.File, &options, &upload.Name)
	if err != nil {
		return upload, orNotFound(err, "such upload to dataset", id)
	}
	err = json.Unmarshal(options, &upload.Options)
	return upload, err
}

// lineage is the versions that one is made of, itself included. $1 is the dataset, and $2 the version.
const lineage = `WITH RECURSIVE lineage (version, parent) AS (
		SELECT version, parent FROM uploads WHERE dataset_id = $1 AND version = $2
		UNION ALL SELECT u.version, u.parent FROM uploads u
			JOIN lineage l ON u.dataset_id = $1 AND u.version = l.parent) `

// Uploads returns the files that make up one version of a dataset.
func (s *Store) Uploads(ctx context.Context, id string, version int) (uploads []ingest.Upload, err error) {
	err = s.read(ctx).each(func(row scanner) error {
		var u ingest.Upload
		var options []byte
		if err := row.Scan(&u.File, &options); err != nil {
			return err
		}
		err := json.Unmarshal(options, &u.Options)
		uploads = append(uploads, u)
		return err
	}, lineage+`SELECT content, options FROM uploads
		WHERE dataset_id = $1 AND version IN (SELECT version FROM lineage) AND length(content) > 0 ORDER BY version`,
		id, version)
	if err == nil && uploads == nil {
		err = noSuchVersion(id, version)
	}
	return uploads, err
}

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
}

// Versions lists some of a dataset's versions, newest first: those before a given version, unless that is 0.
func (s *Store) Versions(ctx context.Context, d Dataset, before, limit int) ([]Version, error) {
	scan := func(row scanner) (v Version, err error) {
		var created int64
		var change []byte
		if err := row.Scan(&v.Version, &v.Parent, &created, &v.Name, &v.Bytes, &change, &v.InForce); err != nil {
			return v, err
		}
		v.CreatedAt = time.UnixMilli(created).UTC()
		err = json.Unmarshal(change, &v.Change)
		return v, err
	}
	return list(s.read(ctx), scan, lineage+`SELECT version, parent, created_at, name, length(content), change,
		version IN (SELECT version FROM lineage) FROM uploads
		WHERE dataset_id = $1 AND version <= $2 AND version < $3 ORDER BY version DESC LIMIT $4`,
		d.ID, d.Version, cmp.Or(before, d.Version+1), limit)
}
