// Package static embeds the dashboard's styles and scripts. They need no build step.
package static

import "embed"

// Files are served under /static.
//
//go:embed css js third_party icon.svg
var Files embed.FS
