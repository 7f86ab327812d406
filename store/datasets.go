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

// AddDataset stores a first upload. Its options become the dataset's.
func (s *Store) AddDataset(
	ctx context.Context, name string, upload ingest.Upload, reading Reading,
) (d Dataset, err error) {
	id := newID()
	file, err := s.read(ctx).packUpload(id, upload.File)
	if err != nil {
		return d, err
	}
	err = s.write(ctx, func(tx session) error {
		if _, err := tx.exec(
			`INSERT INTO datasets (id, name, options, version, summary, created_at) VALUES ($1, $2, $3, 1, $4, $5)`,
			id, name, jsonText(upload.Options), jsonText(reading), now()); err != nil {
			return err
		}
		err := tx.addUpload(id, NewVersion{Number: 1, Upload: ingest.Upload{Name: upload.Name}}, file)
		if err != nil {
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

// ErrOvertaken means that another upload has taken the version.
var ErrOvertaken = fault.New(fault.Conflict, "the dataset has changed meanwhile; try again")

// NewVersion is made from an earlier one and an upload, which is empty if it only goes back to that one.
type NewVersion struct {
	Number, Parent int
	Upload         ingest.Upload
	Change         *ingest.Growth
	Summary        table.Summary
	Parts          []Part
}

// AddVersion makes a dataset's next one. It queues the following jobs that had caught up.
func (s *Store) AddVersion(ctx context.Context, id string, v NewVersion) (d Dataset, err error) {
	file, err := s.read(ctx).packUpload(id, v.Upload.File)
	if err != nil {
		return d, err
	}
	err = s.write(ctx, func(tx session) error {
		n, err := tx.exec(`UPDATE datasets SET version = $2, summary = $3 WHERE id = $1 AND version = $2 - 1`, id,
			v.Number, jsonText(v.Summary))
		if err != nil {
			return err
		} else if n == 0 {
			return ErrOvertaken
		}
		if err := tx.addUpload(id, v, file); err != nil {
			return err
		}
		if err := tx.addParts(id, v.Parts); err != nil {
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
