// Package allow keeps the URLs and folders that requests name beneath the prefixes that the operator has allowed.
package allow

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prequel/prequel/engine/fault"
)

// List is the prefixes that one flag gave. The zero value allows nothing.
type List struct {
	flag    string
	urls    []*url.URL
	folders []string
}

// IsURL tells a URL from a path.
func IsURL(location string) bool { return strings.Contains(location, "://") }

// New reads the values of a flag. A folder must exist.
func New(flag string, prefixes []string) (List, error) {
	l := List{flag: flag}
	for _, prefix := range prefixes {
		if IsURL(prefix) {
			u, err := parse(prefix)
			if err != nil || u.RawQuery != "" {
				return l, fault.Invalidf("%s takes an http or https URL with no password and no query", flag)
			}
			l.urls = append(l.urls, u)
			continue
		}
		folder, err := resolve(prefix)
		if err != nil {
			return l, fault.Invalidf("%s: %v", flag, err)
		}
		l.folders = append(l.folders, folder)
	}
	return l, nil
}

// Prefixes lists the allowed prefixes, for a form to show.
func (l List) Prefixes() (all []string) {
	for _, u := range l.urls {
		all = append(all, u.String())
	}
	return append(all, l.folders...)
}

// parse refuses a path that servers would not all clean alike.
func parse(location string) (*url.URL, error) {
	u, err := url.Parse(location)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, fault.Invalidf("the URL must start with http:// or https://, and name a host")
	}
	if u.User != nil {
		return nil, fault.Invalidf("the URL must have no user name or password in it")
	}
	for segment := range strings.SplitSeq(u.Path, "/") {
		again, _ := url.PathUnescape(segment) // as a server that decodes twice has it
		hidesDots := again != segment && strings.Contains(again, "..")
		if strings.HasPrefix(segment, "..") || strings.Contains(segment, `\`) || hidesDots {
			return nil, fault.Invalidf(`the URL's path must have no ".." and no backslash in it`)
		}
	}
	return u, nil
}

func resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Origin is a URL's scheme, host and port, in one form.
func Origin(u *url.URL) string {
	port := cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + port
}

// isBeneath compares whole parts of a path, so that /open does not allow /open-secrets.
func isBeneath(path, prefix string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(prefix, "/")+"/")
}

func (l List) refusal(what string) error {
	return fault.New(fault.Forbidden, "%s is not allowed; start every server and worker with %s and a prefix of it",
		what, l.flag)
}

// URL parses a URL that is allowed. An error does not quote its path, which may be a secret.
func (l List) URL(location string) (*url.URL, error) {
	u, err := parse(location)
	if err != nil {
		return nil, err
	}
	allows := func(prefix *url.URL) bool {
		return Origin(prefix) == Origin(u) && isBeneath(u.EscapedPath(), prefix.EscapedPath())
	}
	if !slices.ContainsFunc(l.urls, allows) {
		return nil, l.refusal("that URL at " + fault.Quote(u.Host))
	}
	return u, nil
}

// Path resolves one that is allowed, into an allowed folder and the way from there. Its error does not tell whether a
// path outside those folders exists.
func (l List) Path(location string) (folder, within string, err error) {
	if !filepath.IsAbs(location) {
		return "", "", fault.Invalidf("the location must be a URL, or a path that starts with /")
	}
	path, err := resolve(location)
	if err != nil {
		location = filepath.Clean(location)
		_, _, outer := l.Path(filepath.Dir(location))
		if fault.KindOf(outer) == fault.Forbidden && !slices.Contains(l.folders, location) {
			return "", "", l.refusal("that path")
		}
		return "", "", fault.Invalidf("%s cannot be read: %v", fault.Quote(location), cmp.Or(errors.Unwrap(err), err))
	}
	for _, folder := range l.folders {
		if isBeneath(path, folder) {
			within, err = filepath.Rel(folder, path)
			return folder, within, err
		}
	}
	return "", "", l.refusal("that path")
}

// Cause returns the cause of a failed request, without its URL, whose path or query may be a secret.
func Cause(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
