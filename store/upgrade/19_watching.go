package upgrade

import (
	"bytes"
	"errors"
	"net/mail"
	"strings"
)

// upgradeWatching fills in what migration 18 has added to alerts, messages and sources.
func upgradeWatching(tx session) error {
	for _, step := range []func(session) error{queueMailByRecipient, nameCausesOfFailures, recallLineEnds} {
		if err := step(tx); err != nil {
			return err
		}
	}
	return nil
}

// queueMailByRecipient gives each address of a rule its own copy of the mail that waits.
func queueMailByRecipient(tx session) error {
	err := eachJSON(tx, `SELECT id, rule FROM alerts`, func(id string, rule struct{ Email string }) error {
		addresses, _ := mail.ParseAddressList(rule.Email) // It is valid, or else empty.
		isQueued := map[string]bool{}
		for _, address := range addresses {
			channel := "mailto:" + address.String()
			if isQueued[channel] {
				continue
			}
			isQueued[channel] = true
			copyErr := tx.exec(`INSERT INTO messages (alert_id, seq, id, channel, body, created_at)
				SELECT alert_id, seq + (SELECT max(seq) FROM messages WHERE alert_id = $1), id, $2, body, created_at
				FROM messages WHERE alert_id = $1 AND channel = 'email'`, id, channel)
			taskErr := tx.exec(`INSERT INTO chores (kind, subject, due_at) VALUES ('send', $1, 0)`, id+" "+channel)
			if err := errors.Join(copyErr, taskErr); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return tx.exec(`DELETE FROM messages WHERE channel = 'email'`)
}

// nameCausesOfFailures tells from its text what a rule on failure fires for.
func nameCausesOfFailures(tx session) error {
	isOnFailure := map[string]bool{}
	err := eachJSON(tx, `SELECT id, rule FROM alerts`, func(id string, rule struct{ Failure bool }) error {
		isOnFailure[id] = rule.Failure
		return nil
	})
	if err != nil {
		return err
	}
	return eachJSON(tx, `SELECT id, firing FROM alerts`, func(id string, cases []map[string]string) error {
		if !isOnFailure[id] || len(cases) == 0 {
			return nil
		}
		switch only := cases[0]; {
		case strings.HasPrefix(only["text"], "The job "):
			only["cause"] = "job"
		case strings.HasPrefix(only["text"], "Its source "):
			only["cause"] = "source"
		default:
			only["cause"] = "forecast"
		}
		return tx.exec(`UPDATE alerts SET firing = $2 WHERE id = $1`, id, jsonText(cases))
	})
}

// recallLineEnds keeps a source going whose files end with no line break.
func recallLineEnds(tx session) error {
	return tx.each(`SELECT dataset_id, '' FROM sources`, func(dataset string, _ []byte) error {
		file, err := tx.value(`SELECT content FROM uploads
			WHERE dataset_id = $1 AND length(content) > 0 ORDER BY version DESC LIMIT 1`, dataset)
		if err != nil {
			return err
		}
		file = bytes.TrimRight(file, "\x00 ")
		endsLine := bytes.HasSuffix(file, []byte("\n")) || bytes.HasSuffix(file, []byte("\r"))
		return tx.exec(`UPDATE sources SET omits_line_end = $2 WHERE dataset_id = $1`, dataset, !endsLine)
	})
}
