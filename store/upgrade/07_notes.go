package upgrade

import "encoding/json"

// codeNotes turns the sentences that jobs and datasets had into notes.
func codeNotes(tx session) error {
	err := eachJSON(tx, `SELECT id, notes FROM jobs`, func(id string, sentences []string) error {
		return tx.exec(`UPDATE jobs SET notes = $2 WHERE id = $1`, id, uncodedNotes(sentences))
	})
	if err != nil {
		return err
	}
	return eachJSON(tx, `SELECT id, summary FROM datasets`, func(id string, summary map[string]json.RawMessage) error {
		var sentences []string
		if err := json.Unmarshal(summary["notes"], &sentences); err != nil {
			return err
		}
		summary["coded_notes"] = json.RawMessage(uncodedNotes(sentences))
		return tx.exec(`UPDATE datasets SET summary = $2 WHERE id = $1`, id, jsonText(summary))
	})
}

func uncodedNotes(sentences []string) string {
	type note struct {
		Code   string   `json:"code"`
		Values []string `json:"values"`
		Text   string   `json:"text"`
	}
	notes := []note{}
	for _, sentence := range sentences {
		notes = append(notes, note{"uncoded", []string{sentence}, sentence})
	}
	return jsonText(notes)
}
