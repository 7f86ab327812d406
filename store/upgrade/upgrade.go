// Package upgrade holds the migrations that SQL cannot express. Their numbers fall among those of package migrations.
//
// A migration is frozen once it is released. It has its own SQL and its own types, written for the schema of its day,
// and may not import the store, so a later column or field cannot break it.
package upgrade

import (
	"context"
	"database/sql"
	"encoding/json"

	"github.com/pressly/goose/v3"

	"github.com/prequel/prequel/engine/settings"
	format "github.com/prequel/prequel/engine/upgrade"
)

// Migrations returns all the migrations in Go, for a database whose dialect of SQL is given by translate.
func Migrations(translate func(query string) string) []*goose.Migration {
	numbered := func(number int64, migrate func(session) error) *goose.Migration {
		run := func(ctx context.Context, tx *sql.Tx) error { return migrate(session{ctx, tx, translate}) }
		return goose.NewGoMigration(number, &goose.GoFunc{RunTx: run}, nil)
	}
	return []*goose.Migration{
		numbered(5, upgradeInferenceSettings),
		numbered(7, codeNotes),
		numbered(8, upgradeAttachments),
		numbered(9, completeSettings("assimilate", settings.Values{"texture": json.RawMessage("1")})),
		numbered(11, pinReadings),
		numbered(14, completeSettings("amortize", format.FixedTraining)),
		numbered(16, completeSettings("assimilate", format.NoAdamShift)),
		numbered(17, completeSettings("control", format.SearchAlone)),
		numbered(19, upgradeWatching),
		numbered(21, requestGRUByName),
		numbered(22, replaceAdapters),
		numbered(23, pinSums),
		numbered(24, pinGridFeatures),
	}
}

// completeSettings gives the jobs of a kind that were stored before some keys existed the values that they ran with.
func completeSettings(kind string, values settings.Values) func(session) error {
	return func(tx session) error {
		return eachJSON(tx, `SELECT id, settings FROM jobs`, func(id string, stored settings.Values) error {
			complete := settings.Merge(values, stored)
			if settings.Text(stored["kind"]) != kind || len(complete) == len(stored) {
				return nil
			}
			return tx.exec(`UPDATE jobs SET settings = $2 WHERE id = $1`, id, jsonText(complete))
		})
	}
}
