package store

import (
	"context"
	"encoding/json"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/ingest"
)

// fileBytes is the size of an upload's file, even if that has been dropped. It is 0 for an undo.
const fileBytes = `coalesce(file_bytes, length(content))`

// packedFile is an upload's file as it is stored.
type packedFile struct {
	content []byte
	// size is that of the file, or nil if the content is the file itself.
	size *int64
	// base is the version whose file it is packed against, or 0. A base has no base itself.
	base int
}

// packUpload packs a file against a recent base of about its size. It makes a new base once the changes to that one
// would have taken more room than it does.
func (s session) packUpload(dataset string, file []byte) (p packedFile, err error) {
	const worthPacking = 2 << 10
	if len(file) < worthPacking {
		return packedFile{content: append([]byte{}, file...)}, nil
	}
	p.size = new(int64(len(file)))
	type base struct{ version, room int }
	scan := func(row scanner) (b base, err error) {
		err = row.Scan(&b.version, &b.room)
		return b, err
	}
	bases, err := list(s, scan, `SELECT version, stored - `+
		bytesIn("uploads", "content", "dataset_id = $1 AND version > recent.version AND base = recent.version")+`
		FROM (SELECT version, length(content) AS stored, `+fileBytes+` AS size FROM uploads
			WHERE dataset_id = $1 AND base = 0 AND length(content) > 0 ORDER BY version DESC LIMIT 8) recent
		WHERE size < 2 * CAST($2 AS BIGINT) AND 2 * size > $2 ORDER BY abs(size - $2), version DESC LIMIT 1`,
		dataset, len(file))
	if err != nil {
		return p, err
	}
	for _, b := range bases {
		earlier, err := s.upload(dataset, b.version)
		if fault.CodeOf(err) == "pruned" { // That has just happened.
			break
		}
		if err != nil {
			return p, err
		}
		p.content, err = pack(file, earlier.File)
		if err != nil || len(p.content) < b.room {
			p.base = b.version
			return p, err
		}
	}
	p.content, err = pack(file, nil)
	return p, err
}

// addUpload is in a transaction that holds the dataset's row.
func (s session) addUpload(id string, v NewVersion, file packedFile) error {
	if file.base > 0 {
		const query = `SELECT length(content) > 0 FROM uploads WHERE dataset_id = $1 AND version = $2`
		if isKept, err := single[bool](s.row(query, id, file.base)); err != nil {
			return err
		} else if !isKept { // It has been pruned meanwhile.
			return ErrOvertaken
		}
	}
	by := CallerOf(s.ctx)
	_, err := s.exec(`INSERT INTO uploads (dataset_id, version, parent, options, created_at, name, change,
		content, file_bytes, base, made_by, token_name) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)`,
		id, v.Number, v.Parent, jsonText(v.Upload.Options), now(), v.Upload.Name, jsonText(v.Change),
		file.content, file.size, file.base, by.Kind, by.Grant.Name)
	return err
}

// Upload returns the upload that made a version, as it came.
func (s *Store) Upload(ctx context.Context, id string, version int) (ingest.Upload, error) {
	return s.read(ctx).upload(id, version)
}

func (s session) upload(id string, version int) (upload ingest.Upload, err error) {
	var options []byte
	var p packedFile
	err = s.row(`SELECT content, file_bytes, base, options, name FROM uploads
		WHERE dataset_id = $1 AND version = $2 AND `+fileBytes+` > 0`, id, version).
		Scan(&p.content, &p.size, &p.base, &options, &upload.Name)
	if err != nil {
		return upload, orNotFound(err, "such upload to dataset", id)
	}
	if len(p.content) == 0 {
		return upload, fault.Coded("pruned", fault.New(fault.Conflict, "the file of version %d has been pruned, so "+
			"it cannot be downloaded, or read in another way", version))
	}
	var base ingest.Upload
	if p.base > 0 {
		base, err = s.upload(id, p.base)
	}
	upload.File = p.content
	if err == nil && p.size != nil {
		upload.File, err = unpack(p.content, base.File, int(*p.size))
	}
	if err == nil {
		err = json.Unmarshal(options, &upload.Options)
	}
	return upload, err
}

// Uploads returns the files that make up one version of a dataset, without their names.
func (s *Store) Uploads(ctx context.Context, id string, version int) ([]ingest.Upload, error) {
	db := s.read(ctx)
	versions, err := list(db, single[int], lineage+`SELECT version FROM uploads WHERE dataset_id = $1
		AND version IN (SELECT version FROM lineage) AND `+fileBytes+` > 0 ORDER BY version`, id, version)
	if err == nil && len(versions) == 0 {
		err = noSuchVersion(id, version)
	}
	uploads := make([]ingest.Upload, len(versions))
	for i := 0; i < len(uploads) && err == nil; i++ {
		uploads[i], err = db.upload(id, versions[i])
		uploads[i].Name = ""
	}
	return uploads, err
}
