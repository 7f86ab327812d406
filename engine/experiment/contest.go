package experiment

import (
	"github.com/prequel/prequel/engine/fault"
	"github.com/prequel/prequel/engine/report"
)

// Judge compares some results, in the way of their kind.
type Judge interface {
	// Splits are those that there is a choice of. Most kinds have none.
	Splits() []string
	// Read takes what it needs from the archive of the result at a place.
	Read(place int, archive report.Archive) error
	// Fill gives a comparison that has its Keys the rest, once every result has been read.
	Fill(c *Comparison, split string)
}

// Contest is some jobs of one kind that are being compared. Read each of its Results, and then Compare.
type Contest struct {
	Judge
	// Results leave out any job that only repeats another.
	Results []*Result

	keys    []string
	repeats int
	scores  []report.Chart
}

// NewContest takes one result or more, in the order in which their groups are to appear, and their kind's scores.
func NewContest(all []*Result, scores []report.Chart, newJudge func([]*Result) (Judge, error)) (*Contest, error) {
	results := withoutRepeats(all)
	judge, err := newJudge(results)
	return &Contest{judge, results, varied(all), len(all) - len(results), scores}, err
}

// NoComparison is the comparison of no jobs.
func NoComparison() Comparison {
	return Comparison{
		Keys: []string{}, Splits: []string{}, Notes: []string{}, Rankings: []Ranking{}, Rows: []Row{},
		Charts: map[string]report.Lines{}, Models: []ModelScore{}, ModelsOverAll: []ModelScore{},
	}
}

// Compare scores the results on a split. One that they lack, or none, gives the one on which most methods are
// scored, and the holdout in a tie.
func (t *Contest) Compare(split string) Comparison {
	c := NoComparison()
	c.Keys = t.keys
	c.Scores = t.scores
	if t.repeats > 0 {
		c.Notef("Left out %s with the same settings and seed as another. Only a different seed gives a "+
			"different result.",
			fault.Count(t.repeats, "job"))
	}
	t.Fill(&c, split)
	return c
}
