package store

import (
	"context"
	"database/sql"

	"github.com/pressly/goose/v3"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/settings"
)

// goMigrations are those that SQL cannot express. Their numbers fall among those of package migrations.
func (s *Store) goMigrations() []*goose.Migration {
	inSession := func(migrate func(session) error) *goose.GoFunc {
		return &goose.GoFunc{RunTx: func(ctx context.Context, tx *sql.Tx) error { return migrate(session{ctx, tx, s.backend}) }}
	}
	return []*goose.Migration{goose.NewGoMigration(5, inSession(upgradeInferenceSettings), nil)}
}

// upgradeInferenceSettings keeps stored jobs reading their formulas and their columns as they did.
func upgradeInferenceSettings(tx session) error {
	type job struct {
		id       string
		settings []byte
	}
	scan := func(row scanner) (j job, err error) {
		err = row.Scan(&j.id, &j.settings)
		return j, err
	}
	jobs, err := list(tx, scan, `SELECT id, settings FROM jobs`)
	if err != nil {
		return err
	}
	for _, j := range jobs {
		stored, err := settings.Parse(j.settings)
		if err != nil {
			return err
		}
		changes := amortize.UpgradeFormat1(stored)
		if len(changes) == 0 {
			continue
		}
		upgraded := settings.Merge(stored, changes)
		requested := settings.Merge(upgraded)
		delete(requested, "trust_columns") // A clone is a new job, and has its columns checked.
		_, err = tx.exec(`UPDATE jobs SET settings = $2, requested = $3 WHERE id = $1`,
			j.id, jsonText(upgraded), jsonText(requested))
		if err != nil {
			return err
		}
	}
	return nil
}
