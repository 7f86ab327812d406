// Package examples holds the files that the presets share with the manual.
package examples

import "embed"

// Files are models, experiments, a program and a simulated river.
//
//go:embed *.model *.json *.py *.csv
var Files embed.FS

// Text returns an example by its file's name.
func Text(name string) string {
	content, err := Files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(content)
}
