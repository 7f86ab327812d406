package upgrade

import (
	"context"
	"database/sql"
	"encoding/json"
)

// session is the transaction of one migration.
type session struct {
	ctx       context.Context
	tx        *sql.Tx
	translate func(query string) string
}

func (s session) exec(query string, args ...any) error {
	_, err := s.tx.ExecContext(s.ctx, s.translate(query), args...)
	return err
}

// value returns the only column of a query's first row.
func (s session) value(query string, args ...any) (value []byte, err error) {
	err = s.tx.QueryRowContext(s.ctx, s.translate(query), args...).Scan(&value)
	return value, err
}

// decode is value for one that is JSON.
func (s session) decode(into any, query string, args ...any) error {
	text, err := s.value(query, args...)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// each visits the rows of a query for an id and a value. It reads them all first, so visit may run queries.
func (s session) each(query string, visit func(id string, value []byte) error, args ...any) error {
	rows, err := s.tx.QueryContext(s.ctx, s.translate(query), args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	type row struct {
		id    string
		value []byte
	}
	var all []row
	for rows.Next() {
		var r row
		if err := rows.Scan(&r.id, &r.value); err != nil {
			return err
		}
		all = append(all, r)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	for _, r := range all {
		if err := visit(r.id, r.value); err != nil {
			return err
		}
	}
	return nil
}

// eachJSON is each for values that are JSON.
func eachJSON[T any](tx session, query string, visit func(id string, value T) error, args ...any) error {
	return tx.each(query, func(id string, text []byte) error {
		var value T
		if err := json.Unmarshal(text, &value); err != nil {
			return err
		}
		return visit(id, value)
	}, args...)
}

// jsonText encodes a value that was made from JSON and text.
func jsonText(value any) string {
	text, _ := json.Marshal(value) // Such a value always has an encoding.
	return string(text)
}
