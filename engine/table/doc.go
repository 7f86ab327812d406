// Package table is the data that jobs read: some series of observations on one regular timeline.
//
// Time is counted in steps from 0, and a [Timeline] gives each step its date. A [Series] has a key, its own first
// step and its own length, so series need not start or end together. All series of a [Table] have the same
// columns. A column holds numbers, of which NaN is a gap, or else categories. A category that never changes
// within a series is kept once, as an attribute of that series.
//
// The package reads no files. Package ingest does that, and a Go program can build a table with [New].
package table
