package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
	"github.com/prequel/prequel/engine/table"
)

// Dataset is a user's uploads, which are never altered, and how they are read.
type Dataset struct {
	ID        string         `json:"id"`
	Name      string         `json:"name"`
	Version   int            `json:"version"`
	Options   ingest.Options `json:"options"`
	CreatedAt time.Time      `json:"created_at"`
	Reading
}

// Reading is how a dataset's newest version was read, or the question that stops it from being read.
type Reading struct {
	table.Summary
	Question *fault.Question `json:"question,omitempty" doc:"What must be answered before a draft can be read."`
}

const selectDatasets = `SELECT id, name, version, options, summary, created_at FROM datasets `

func scanDataset(row scanner) (d Dataset, err error) {
	var options, summary []byte
	var created int64
	if err := row.Scan(&d.ID, &d.Name, &d.Version, &options, &summary, &created); err != nil {
		return d, err
	}
	d.CreatedAt = time.UnixMilli(created).UTC()
	err = errors.Join(json.Unmarshal(options, &d.Options), json.Unmarshal(summary, &d.Reading))
	return d, err
}

func (s session) dataset(id string) (Dataset, error) {
	d, err := scanDataset(s.row(selectDatasets+`WHERE id = $1`, id))
	return d, orNotFound(err, "dataset", id)
}

// jsonText encodes a value that is known to be encodable.
func jsonText(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// AddDataset stores a first upload.
func (s *Store) AddDataset(
	ctx context.Context, name string, file []byte, options ingest.Options, reading Reading,
) (d Dataset, err error) {
	id := newID()
	err = s.write(ctx, func(tx session) error {
		if _, err := tx.exec(
			`INSERT INTO datasets (id, name, options, version, summary, created_at) VALUES ($1, $2, $3, 1, $4, $5)`,
			id, name, jsonText(options), jsonText(reading), now()); err != nil {
			return err
		}
		if err := tx.addUpload(id, 1, 0, ingest.Upload{File: file}); err != nil {
			return err
		}
		d, err = tx.dataset(id)
		return err
	})
	return d, err
}

// Dataset finds a dataset.
func (s *Store) Dataset(ctx context.Context, id string) (Dataset, error) {
	return s.read(ctx).dataset(id)
}

// Datasets lists datasets, newest first.
func (s *Store) Datasets(ctx context.Context, page Page) ([]Dataset, error) {
	return list(s.read(ctx), scanDataset, selectDatasets+`WHERE $1 = '' OR id < $1 ORDER BY id DESC LIMIT $2`,
		page.Before, page.Limit)
}

func (s session) addUpload(id string, version, parent int, upload ingest.Upload) error {
	_, err := s.exec(`INSERT INTO uploads (dataset_id, version, parent, options, created_at, content)
		VALUES ($1, $2, $3, $4, $5, $6)`,
		id, version, parent, jsonText(upload.Options), now(), append([]byte{}, upload.File...))
	return err
}

// ErrOvertaken means that another upload has taken the version.
var ErrOvertaken = fault.New(fault.Conflict, "the dataset has changed meanwhile; try again")

// AddVersion makes a dataset's next version from an earlier one and an upload, which may be empty. It
// queues the following jobs that had caught up.
func (s *Store) AddVersion(
	ctx context.Context, id string, version, parent int, upload ingest.Upload, summary table.Summary, parts ...Part,
) (d Dataset, err error) {
	err = s.write(ctx, func(tx session) error {
		n, err := tx.exec(`UPDATE datasets SET version = $2, summary = $3 WHERE id = $1 AND version = $2 - 1`, id,
			version, jsonText(summary))
		if err != nil {
			return err
		} else if n == 0 {
			return ErrOvertaken
		}
		if err := tx.addUpload(id, version, parent, upload); err != nil {
			return err
		}
		if err := tx.addParts(id, parts); err != nil {
			return err
		}
		jobs, err := list(tx, single[string],
			`SELECT id FROM jobs WHERE dataset_id = $1 AND follow AND state = $2 ORDER BY id`+forUpdate, id, Succeeded)
		for i := 0; i < len(jobs) && err == nil; i++ {
			err = s.enqueue(tx, jobs[i])
		}
		if err == nil {
			d, err = tx.dataset(id)
		}
		return err
	})
	return d, err
}

// SetOptions changes how one version of a dataset is read, unless a job follows the dataset.
// Other jobs keep the options that they were made with.
func (s *Store) SetOptions(
	ctx context.Context, id string, version int, options ingest.Options, reading Reading,
) (d Dataset, err error) {
	err = s.write(ctx, func(tx session) error {
		if err := tx.lock("datasets", id, forUpdate); err != nil {
			return err
		}
		followed, err := single[bool](tx.row(`SELECT EXISTS (SELECT 1 FROM jobs WHERE dataset_id = $1 AND follow)`, id))
		if err != nil {
			return err
		} else if followed {
			return fault.New(fault.Conflict, "a job follows this dataset as it is read now; "+
				"delete that job, or upload the file again as a new dataset")
		}
		n, err := tx.exec(`UPDATE datasets SET options = $3, summary = $4 WHERE id = $1 AND version = $2`, id, version,
			jsonText(options), jsonText(reading))
		if err != nil {
			return err
		} else if n == 0 {
			return ErrOvertaken
		}
		d, err = tx.dataset(id)
		return err
	})
	return d, err
}

// Upload returns the one that made a version, as it came.
func (s *Store) Upload(ctx context.Context, id string, version int) (upload ingest.Upload, err error) {
	var options []byte
	err = s.read(ctx).row(`SELECT content, options FROM uploads
		WHERE dataset_id = $1 AND version = $2 AND length(content) > 0`, id, version).Scan(&upload.File, &options)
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

// DeleteDataset deletes a dataset that no job uses.
func (s *Store) DeleteDataset(ctx context.Context, id string) error {
	return s.remove(ctx, func(tx session) error {
		if err := tx.lock("datasets", id, forUpdate); err != nil {
			return err
		}
		if _, err := tx.dataset(id); err != nil {
			return err
		}
		name := func(row scanner) (string, error) {
			job, err := scanJob(row)
			return job.Name, err
		}
		jobs, err := list(tx, name, selectJobs+`WHERE j.dataset_id = $1 ORDER BY j.id`, id)
		if err != nil {
			return err
		}
		if len(jobs) > 0 {
			return fault.New(fault.Conflict, "delete this dataset's jobs first: %s", fault.List(jobs))
		}
		_, err = tx.exec(`DELETE FROM datasets WHERE id = $1`, id)
		return err
	})
}
