package ingest

import (
	"github.com/prequel/prequel/engine/settings"
)

// AsInFormat1 returns the options with the answers that the first release took for granted, where they give none.
func (o Options) AsInFormat1() Options {
	return o.Over(Options{Case: "ignore", Suffix: "multiply", Percent: "fraction", ExtraRows: "skip"})
}

// UpgradeFormat1 does the same for the settings of a job. Since its results rest on them, it keeps its zeros too.
func UpgradeFormat1(stored settings.Values) settings.Values {
	upgraded := settings.Merge(settings.Encode(Options{}.AsInFormat1()), stored)
	if settings.Text(stored["gaps"]) == "zero" {
		upgraded["gaps"] = settings.Literal("zero_everywhere")
	}
	return upgraded
}
