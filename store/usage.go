package store

import "context"

// DatasetUsage is what a dataset takes in the database, in bytes.
type DatasetUsage struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Uploads int64  `json:"uploads" doc:"Its files, as they are packed."`
	Rows    int64  `json:"rows" doc:"What has been read from them."`
}

// JobUsage is what a job takes in the database, in bytes.
type JobUsage struct {
	ID          string `json:"id"`
	Name        string `json:"name"`
	Checkpoints int64  `json:"checkpoints"`
	Issued      int64  `json:"issued" doc:"The forecasts that it has issued."`
	Results     int64  `json:"results" doc:"Its scores, backtest and events, and what was attached to it."`
}

// Usage says what takes the database's room.
type Usage struct {
	Bytes    int64          `json:"bytes" doc:"Those of the whole database, with its indexes and its log."`
	Disk     Disk           `json:"disk"`
	Datasets []DatasetUsage `json:"datasets" doc:"Up to 500, the largest first."`
	Jobs     []JobUsage     `json:"jobs" doc:"Up to 500, the largest first."`
}

// bytesIn is a subquery for the size of a column in some rows of a table.
func bytesIn(table, column, condition string) string {
	return `(SELECT CAST(coalesce(sum(octet_length(` + column + `)), 0) AS BIGINT) FROM ` + table + ` WHERE ` +
		condition + `)`
}

// Usage measures the largest datasets and jobs.
func (s *Store) Usage(ctx context.Context) (u Usage, err error) {
	const ofDataset, ofJob = `dataset_id = d.id`, `job_id = j.id`
	scanDataset := func(row scanner) (d DatasetUsage, err error) {
		err = row.Scan(&d.ID, &d.Name, &d.Uploads, &d.Rows)
		return d, err
	}
	u.Datasets, err = list(s.read(ctx), scanDataset, `SELECT * FROM (SELECT id, name, `+
		bytesIn("uploads", "content", ofDataset)+` AS files, `+bytesIn("parts", "content", ofDataset)+` AS parsed
		FROM datasets d) sizes ORDER BY files + parsed DESC, id LIMIT 500`)
	if err != nil {
		return u, err
	}
	scanJobUsage := func(row scanner) (j JobUsage, err error) {
		job, err := scanJob(withMore{row, []any{&j.Checkpoints, &j.Issued, &j.Results}})
		j.ID = job.ID
		j.Name = job.Name
		return j, err
	}
	u.Jobs, err = list(s.read(ctx), scanJobUsage, `SELECT `+jobColumns+`, saved, issued, scored`+fromJobs+`
		JOIN (SELECT id, `+bytesIn("checkpoints", "content", ofJob)+` AS saved, `+
		bytesIn("issues", "content", ofJob)+` AS issued, `+
		bytesIn("results", "content", ofJob)+` + `+bytesIn("events", "body", ofJob)+` + `+
		bytesIn("overviews", "content", ofJob)+` + `+bytesIn("attachments", "content", ofJob)+` AS scored
		FROM jobs j) sizes ON sizes.id = j.id ORDER BY saved + issued + scored DESC, j.id LIMIT 500`)
	if err != nil {
		return u, err
	}
	u.Disk = s.Disk(ctx)
	u.Bytes, err = s.size(ctx)
	return u, err
}
