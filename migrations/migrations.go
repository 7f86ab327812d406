// Package migrations embeds the database's schema. Migrations only go forward, and a released
// one is never edited. Their SQL is what SQLite and PostgreSQL have in common.
// The numbers that are missing here are written in Go, in store/upgrade.
package migrations

import "embed"

// Files are goose migrations.
//
//go:embed *.sql
var Files embed.FS
