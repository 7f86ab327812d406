package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"time"
)

// Scope is what a token other than the server's own may do.
type Scope string

// The scopes.
const (
	ReadScope   Scope = "read"
	AppendScope Scope = "append" // to one dataset
	ShareScope  Scope = "share"  // read one job's forecast
)

// Grant describes a token. The token itself is not kept.
type Grant struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Scope     Scope     `json:"scope" enum:"read,append,share"`
	Job       string    `json:"job,omitempty"`
	Dataset   string    `json:"dataset,omitempty"`
	CreatedAt time.Time `json:"created_at"`
}

// hashOf need not be slow, since a token has 130 random bits.
func hashOf(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

const selectGrants = `SELECT id, name, scope, coalesce(job_id, ''), coalesce(dataset_id, ''), created_at FROM tokens `

func scanGrant(row scanner) (g Grant, err error) {
	var created int64
	err = row.Scan(&g.ID, &g.Name, &g.Scope, &g.Job, &g.Dataset, &created)
	g.CreatedAt = time.UnixMilli(created).UTC()
	return g, err
}

// Tokens are the named tokens and shared links that were made under one token of the server's own. Those that were
// made under another are not found, so whoever has had an earlier token keeps no way in.
type Tokens struct {
	store  *Store
	issuer string
}

// TokensUnder returns the tokens that belong to a server's own. It adopts any that were stored with no issuer.
func (s *Store) TokensUnder(ctx context.Context, serverToken string) (Tokens, error) {
	t := Tokens{s, hashOf("issuer " + serverToken)}
	return t, s.urgently(ctx, func(tx session) error {
		// A token that is kept in the database is the one that was in use, even if it is now being replaced.
		kept, err := single[string](tx.row(`SELECT coalesce((SELECT value FROM secrets WHERE name = 'token'), $1)`,
			serverToken))
		if err == nil {
			_, err = tx.exec(`UPDATE tokens SET issuer = $1 WHERE issuer = ''`, hashOf("issuer "+kept))
		}
		return err
	})
}

// AddGrant makes a token, which cannot be had again. Its job or dataset must exist.
func (t Tokens) AddGrant(ctx context.Context, g Grant) (stored Grant, token string, err error) {
	token = "prequel_" + rand.Text()
	g.ID = newID()
	g.CreatedAt = *timeOf(now())
	err = t.store.write(ctx, func(tx session) error {
		_, err := tx.exec(`INSERT INTO tokens (id, hash, name, scope, job_id, dataset_id, created_at, issuer)
			VALUES ($1, $2, $3, $4, NULLIF($5, ''), NULLIF($6, ''), $7, $8)`,
			g.ID, hashOf(token), g.Name, g.Scope, g.Job, g.Dataset, g.CreatedAt.UnixMilli(), t.issuer)
		return err
	})
	return g, token, err
}

// GrantOf finds the grant that a token stands for.
func (t Tokens) GrantOf(ctx context.Context, token string) (Grant, error) {
	g, err := scanGrant(t.store.read(ctx).row(selectGrants+`WHERE hash = $1 AND issuer = $2`, hashOf(token), t.issuer))
	return g, orNotFound(err, "such token", "")
}

// Grants lists a job's shares or, if job is empty, the named tokens. The newest come first.
func (t Tokens) Grants(ctx context.Context, job string) ([]Grant, error) {
	return list(t.store.read(ctx), scanGrant,
		selectGrants+`WHERE coalesce(job_id, '') = $1 AND issuer = $2 ORDER BY id DESC`, job, t.issuer)
}

// DeleteGrant revokes one of those that Grants lists.
func (t Tokens) DeleteGrant(ctx context.Context, job, id string) error {
	return t.store.urgently(ctx, func(tx session) error {
		deleted, err := tx.exec(`DELETE FROM tokens WHERE id = $1 AND coalesce(job_id, '') = $2`, id, job)
		if err == nil && deleted == 0 {
			err = sql.ErrNoRows
		}
		return orNotFound(err, "token or share", id)
	})
}
