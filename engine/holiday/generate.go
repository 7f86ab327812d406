//go:build holidays

package holiday

// This needs Python, with the version of the package holidays that .ci/run installs: go generate -tags holidays
//go:generate python3 -B generate/table.py table.zip
