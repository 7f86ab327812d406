package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/pressly/goose/v3"

	"github.com/prequel/prequel/engine/amortize"
	"github.com/prequel/prequel/engine/assimilate"
	"github.com/prequel/prequel/engine/control"
	"github.com/prequel/prequel/engine/note"
	"github.com/prequel/prequel/engine/settings"
)

// goMigrations are those that SQL cannot express. Their numbers fall among those of package migrations.
func (s *Store) goMigrations() []*goose.Migration {
	inSession := func(migrate func(session) error) *goose.GoFunc {
		return &goose.GoFunc{
			RunTx: func(ctx context.Context, tx *sql.Tx) error { return migrate(session{ctx, tx, s.backend}) },
		}
	}
	return []*goose.Migration{
		goose.NewGoMigration(5, inSession(upgradeInferenceSettings), nil),
		goose.NewGoMigration(7, inSession(codeNotes), nil),
		goose.NewGoMigration(8, inSession(upgradeAttachments), nil),
		goose.NewGoMigration(9, inSession(completeSettings("assimilate", map[string]any{"texture": 1})), nil),
		goose.NewGoMigration(11, inSession(pinReadings), nil),
		goose.NewGoMigration(14, inSession(completeSettings("amortize", amortize.FixedTraining)), nil),
		goose.NewGoMigration(16, inSession(completeSettings("assimilate", assimilate.Uncarried)), nil),
		goose.NewGoMigration(17, inSession(completeSettings("control", control.SearchAlone)), nil),
		goose.NewGoMigration(19, inSession(upgradeWatching), nil),
	}
}

// rewrite calls change with the id of every row of a table, and the JSON in one of its columns.
func rewrite[T any](tx session, table, column string, change func(id string, value T) error) error {
	type row struct {
		id    string
		value []byte
	}
	scan := func(s scanner) (r row, err error) {
		err = s.Scan(&r.id, &r.value)
		return r, err
	}
	rows, err := list(tx, scan, `SELECT id, `+column+` FROM `+table)
	if err != nil {
		return err
	}
	for _, r := range rows {
		var value T
		if err := json.Unmarshal(r.value, &value); err != nil {
			return err
		}
		if err := change(r.id, value); err != nil {
			return err
		}
	}
	return nil
}

// upgradeInferenceSettings keeps stored jobs reading their formulas and their columns as they did.
func upgradeInferenceSettings(tx session) error {
	return rewrite(tx, "jobs", "settings", func(id string, stored settings.Values) error {
		changes := amortize.UpgradeFormat1(stored)
		if len(changes) == 0 {
			return nil
		}
		upgraded := settings.Merge(stored, changes)
		requested := settings.Merge(upgraded)
		delete(requested, "trust_columns") // A clone is a new job, and has its columns checked.
		for key := range amortize.FixedTraining {
			delete(requested, key)
		}
		_, err := tx.exec(`UPDATE jobs SET settings = $2, requested = $3 WHERE id = $1`,
			id, jsonText(upgraded), jsonText(requested))
		return err
	})
}

// codeNotes turns the sentences that jobs and datasets had into notes.
func codeNotes(tx session) error {
	coded := func(sentences []string) note.Notes {
		notes := note.Notes{}
		for _, sentence := range sentences {
			notes.Add(note.Uncoded, "%s", sentence)
		}
		return notes
	}
	err := rewrite(tx, "jobs", "notes", func(id string, sentences []string) error {
		_, err := tx.exec(`UPDATE jobs SET notes = $2 WHERE id = $1`, id, jsonText(coded(sentences)))
		return err
	})
	if err != nil {
		return err
	}
	return rewrite(tx, "datasets", "summary", func(id string, summary map[string]json.RawMessage) error {
		var sentences []string
		if err := json.Unmarshal(summary["notes"], &sentences); err != nil {
			return err
		}
		summary["coded_notes"] = json.RawMessage(jsonText(coded(sentences)))
		_, err := tx.exec(`UPDATE datasets SET summary = $2 WHERE id = $1`, id, jsonText(summary))
		return err
	})
}

// upgradeAttachments gives them a stored type of their own. It reads one at a time, since they may be large.
func upgradeAttachments(tx session) error {
	jobs, err := list(tx, single[string], `SELECT job_id FROM attachments`)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		old, err := single[[]byte](tx.row(`SELECT content FROM attachments WHERE job_id = $1`, job))
		if err != nil {
			return err
		}
		upgraded, err := amortize.UpgradeAttachment(old)
		if err != nil {
			return err
		}
		if _, err := tx.exec(`UPDATE attachments SET content = $2 WHERE job_id = $1`, job, upgraded); err != nil {
			return err
		}
	}
	return nil
}

// completeSettings gives the jobs of a kind that were stored before some keys existed the values that they ran with.
func completeSettings(kind string, values map[string]any) func(session) error {
	return func(tx session) error {
		return rewrite(tx, "jobs", "settings", func(id string, stored settings.Values) error {
			complete := settings.Merge(settings.Encode(values), stored)
			if settings.Text(stored["kind"]) != kind || len(complete) == len(stored) {
				return nil
			}
			_, err := tx.exec(`UPDATE jobs SET settings = $2 WHERE id = $1`, id, jsonText(complete))
			return err
		})
	}
}
