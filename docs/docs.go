// Package docs embeds the manual, which package manual renders.
package docs

import "embed"

// Files are its pages, in Markdown, and their figures.
//
//go:embed *.md */*.md figures
var Files embed.FS
