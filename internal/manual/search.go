package manual

import (
	"cmp"
	"slices"
	"strings"
)

// Hit is a section that has all the words of a search.
type Hit struct {
	Link
	Page    string // the title
	Excerpt string

	weight int
}

// Search puts first the sections that have the words in their headings, and then those that have them most often.
func Search(query string) (hits []Hit) {
	const mostWords, mostHits, weightOfAHeading = 10, 30, 10
	words := strings.Fields(strings.ToLower(query))
	if len(words) == 0 {
		return nil
	}
	words = words[:min(len(words), mostWords)]
	for _, page := range Pages() {
		for _, section := range page.Sections {
			heading, body := strings.ToLower(section.Title), strings.ToLower(section.Text)
			weights := make([]int, len(words))
			for i, word := range words {
				weights[i] = weightOfAHeading*strings.Count(heading, word) + strings.Count(body, word)
			}
			if weight := slices.Min(weights); weight > 0 {
				hits = append(hits, Hit{section.Link, page.Title, excerptOf(section.Text, words[0]), weight})
			}
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Compare(b.weight, a.weight) })
	return hits[:min(len(hits), mostHits)]
}

// excerptOf is the words around the first that holds the wanted one, or else those at the start.
func excerptOf(text, wanted string) string {
	const before, length = 10, 36
	words := strings.Fields(text)
	found := slices.IndexFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(word), wanted) })
	from := max(found-before, 0)
	to := min(from+length, len(words))
	excerpt := strings.Join(words[from:to], " ")
	if from > 0 {
		excerpt = "… " + excerpt
	}
	if to < len(words) {
		excerpt += " …"
	}
	return excerpt
}
