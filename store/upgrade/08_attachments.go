package upgrade

import format "github.com/prequel/prequel/engine/upgrade"

// upgradeAttachments gives attachments a stored type of their own. It reads one at a time, since they may be large.
func upgradeAttachments(tx session) error {
	return tx.each(`SELECT job_id, '' FROM attachments`, func(job string, _ []byte) error {
		old, err := tx.value(`SELECT content FROM attachments WHERE job_id = $1`, job)
		if err != nil {
			return err
		}
		upgraded, err := format.Format1Attachment(old)
		if err != nil {
			return err
		}
		return tx.exec(`UPDATE attachments SET content = $2 WHERE job_id = $1`, job, upgraded)
	})
}
