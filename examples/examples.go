// Package examples holds the models and experiments that the presets share with the manual.
package examples

import "embed"

//go:embed *.model *.json
var files embed.FS

// Text returns an example by its file's name.
func Text(name string) string {
	content, err := files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(content)
}
