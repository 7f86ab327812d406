// Package grants makes the tokens that can do less than the server's own: named ones, and those of shared links.
package grants

import (
	"context"
	"strings"

	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/internal/catalog"
	"github.com/prequel/prequel/store"
)

// Tokens are those made under the server's present token.
type Tokens struct {
	store.Tokens
	Catalog *catalog.Catalog
}

// AddNamed makes a token that reads, or one that appends to a dataset.
func (t Tokens) AddNamed(
	ctx context.Context, name string, scope store.Scope, dataset string,
) (g store.Grant, token string, err error) {
	g = store.Grant{Name: strings.TrimSpace(name), Scope: scope, Dataset: dataset}
	switch {
	case g.Name == "":
		err = fault.Invalidf("a token needs a name, by which you will know it later")
	case (scope == store.AppendScope) != (dataset != ""):
		err = fault.Invalidf("a token that appends needs a dataset, and one that reads takes none")
	case dataset != "":
		_, err = t.Catalog.Dataset(ctx, dataset)
	}
	if err != nil {
		return g, "", err
	}
	return t.AddGrant(ctx, g)
}

// AddShare makes the token of a link to a job's forecast.
func (t Tokens) AddShare(ctx context.Context, id, name string) (g store.Grant, token string, err error) {
	job, err := t.Catalog.Job(ctx, id)
	if err == nil {
		_, err = catalog.ForecastSettings(job)
	}
	if err != nil {
		return g, "", err
	}
	return t.AddGrant(ctx, store.Grant{Name: name, Scope: store.ShareScope, Job: job.ID})
}

// Shares lists the links to a job.
func (t Tokens) Shares(ctx context.Context, job string) ([]store.Grant, error) {
	if _, err := t.Catalog.Job(ctx, job); err != nil {
		return nil, err
	}
	return t.Grants(ctx, job)
}
