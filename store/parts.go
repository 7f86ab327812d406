package store

import "context"

// Part is what the upload that made a version adds to its dataset, under one read configuration.
type Part struct {
	ReadConfig string
	Version    int
	Content    []byte // nil if it is not stored
}

// fromParts follows lineage, and takes the read configuration as $3.
const fromParts = ` FROM uploads u
	LEFT JOIN parts p ON p.dataset_id = u.dataset_id AND p.read_config = $3 AND p.version = u.version
	WHERE u.dataset_id = $1 AND u.version IN (SELECT version FROM lineage)
	AND coalesce(u.file_bytes, length(u.content)) > 0`

// HasParts reports whether all the Parts of a version are stored.
func (s *Store) HasParts(ctx context.Context, id string, version int, readConfig string) (bool, error) {
	const query = lineage + `SELECT count(*) = count(p.version)` + fromParts
	return single[bool](s.read(ctx).row(query, id, version, readConfig))
}

// Parts returns a part for each upload that a version is made of, in order.
func (s *Store) Parts(ctx context.Context, id string, version int, readConfig string) ([]Part, error) {
	scan := func(row scanner) (Part, error) {
		part := Part{ReadConfig: readConfig}
		err := row.Scan(&part.Version, &part.Content)
		return part, err
	}
	parts, err := list(s.read(ctx), scan, lineage+`SELECT u.version, p.content`+fromParts+` ORDER BY u.version`, id,
		version, readConfig)
	if err == nil && len(parts) == 0 {
		err = noSuchVersion(id, version)
	}
	return parts, err
}

// AddParts stores the parts that are not stored yet.
func (s *Store) AddParts(ctx context.Context, id string, parts ...Part) error {
	return s.write(ctx, func(tx session) error { return tx.addParts(id, parts) })
}

func (s session) addParts(id string, parts []Part) error {
	for _, part := range parts {
		_, err := s.exec(`INSERT INTO parts (dataset_id, read_config, version, content) VALUES ($1, $2, $3, $4)
			ON CONFLICT DO NOTHING`, id, part.ReadConfig, part.Version, part.Content)
		if err != nil {
			return err
		}
	}
	return nil
}
