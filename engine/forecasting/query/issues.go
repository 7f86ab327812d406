package query

import (
	"fmt"
	"slices"

	"github.com/prequel/prequel/engine/forecast"
	"github.com/prequel/prequel/engine/report"
)

// EachIssue visits each forecast that the job has issued, with the dataset's version at the time. The forecasts
// last only until visit returns.
func (r Results) EachIssue(visit func(version int, forecasts []forecast.Summary)) error {
	issues, err := r.Archive.Issues()
	decode := r.Job.IssueDecoder(func(int) bool { return true })
	for i := 0; i < len(issues) && err == nil; i++ {
		var forecasts []forecast.Summary
		forecasts, err = readIssue(issues[i], decode)
		visit(issues[i].Version, forecasts)
	}
	return err
}

func readIssue(issue report.Issue, decode func([]byte) ([]forecast.Summary, error)) ([]forecast.Summary, error) {
	data, err := issue.Read()
	if err != nil {
		return nil, err
	}
	return decode(data)
}

// judgedIssueSteps is how far back from their newest origin the issued forecasts are judged. It keeps a verdict on the
// model as it is now, and keeps its cost from growing with the job's age.
func (j *Job) judgedIssueSteps() int {
	const mostSteps, mostCases, fewestSteps, fewestHorizons = 2000, 1_000_000, 30, 4
	affordable := mostCases / (len(j.Series) * len(j.Targets) * j.Horizon)
	return max(min(affordable, mostSteps), fewestSteps, fewestHorizons*j.Horizon)
}

// eachJudgedIssue visits the recent forecasts that were issued of some series, the newest first. Of several from one
// origin it takes the last: the one that people acted on. It says which it has visited.
func (r Results) eachJudgedIssue(series []int, visit func(forecast.Summary)) (basis string, err error) {
	j := r.Job
	isChosen := make([]bool, len(j.Series))
	var end int
	for _, s := range series {
		isChosen[s] = true
		end = max(end, j.Series[s].End)
	}
	decode := j.IssueDecoder(func(s int) bool { return s < len(isChosen) && isChosen[s] })
	from := end - j.judgedIssueSteps()
	// seenFrom is the origin, plus 1, from which each series, target and lead was last visited.
	seenFrom := make([]int32, len(j.Series)*len(j.Targets)*(j.Horizon+1))
	issues, err := r.Archive.Issues()
	if err != nil {
		return "", err
	}
	for _, issue := range slices.Backward(issues) {
		forecasts, err := readIssue(issue, decode)
		if err != nil {
			return "", err
		}
		isAllOld := len(forecasts) > 0
		for _, f := range forecasts {
			seen := &seenFrom[(f.Series*len(j.Targets)+f.Target)*(j.Horizon+1)+f.Lead]
			if f.Origin >= from && int(*seen) != f.Origin+1 {
				*seen = int32(f.Origin + 1)
				visit(f)
			}
			isAllOld = isAllOld && f.Origin < from
		}
		// An old forecast of just one series may be a kept answer about one that has ended.
		if isAllOld && (len(series) == 1 || hasSeveralSeries(forecasts)) {
			return fmt.Sprintf("From the forecasts that this job issued in the last %d time steps, as far as their "+
				"outcomes have arrived.", end-from), nil
		}
	}
	return "From the forecasts that this job issued, as far as their outcomes have arrived.", nil
}

func hasSeveralSeries(forecasts []forecast.Summary) bool {
	return forecasts[0].Series != forecasts[len(forecasts)-1].Series
}
