package alert

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	netmail "net/mail"
	"net/url"
	"strconv"
	"strings"

	"github.com/wneessen/go-mail"

	"github.com/prequel/prequel/engine/fault"
)

// Mailer sends by the operator's SMTP server.
type Mailer struct {
	host    string
	options []mail.Option
	from    *netmail.Address
}

// NewMailer reads the values of --smtp and --mail-from. It returns nil if there is no server. An error does not quote
// the URL, which may have a password.
func NewMailer(server, from string) (*Mailer, error) {
	if server == "" {
		return nil, nil
	}
	u, err := url.Parse(server)
	if err != nil || u.Scheme != "smtp" && u.Scheme != "smtps" || u.Hostname() == "" {
		return nil, fault.Invalidf("--smtp must be like smtp://USER:PASSWORD@HOST:587, or smtps:// for port 465, " +
			"with any special characters of the password percent-encoded")
	}
	m := &Mailer{host: u.Hostname()}
	m.from, err = netmail.ParseAddress(from)
	if err != nil {
		return nil, fault.Invalidf("--smtp needs --mail-from with one address, such as prequel@example.org")
	}
	m.options = securityOf(u)
	if u.User != nil {
		password, _ := u.User.Password()
		m.options = append(m.options, mail.WithUsername(u.User.Username()), mail.WithPassword(password),
			mail.WithOpportunisticSMTPAuth(mail.SMTPAuthPlain, mail.SMTPAuthLogin))
	}
	if _, err := mail.NewClient(m.host, m.options...); err != nil {
		return nil, fault.Invalidf("--smtp: %v", err)
	}
	return m, nil
}

// securityOf chooses how to speak to a server, and on which port.
func securityOf(server *url.URL) []mail.Option {
	host := server.Hostname()
	port, _ := strconv.Atoi(server.Port()) // Parse has checked that it is digits, if it is there.
	onPort := func(usual int) mail.Option { return mail.WithPort(cmp.Or(port, usual)) }
	switch {
	case server.Scheme == "smtps":
		return []mail.Option{mail.WithSSL(), onPort(mail.DefaultPortSSL)}
	case server.User == nil:
		// Such a relay may be spoken to in the clear, so its certificate proves nothing and is not checked (RFC 7435).
		unchecked := mail.WithTLSConfig(&tls.Config{ServerName: host, InsecureSkipVerify: true})
		return []mail.Option{mail.WithTLSPolicy(mail.TLSOpportunistic), unchecked, onPort(mail.DefaultPort)}
	case host == "localhost" || net.ParseIP(host).IsLoopback(): // It seldom has a certificate for that name.
		return []mail.Option{mail.WithTLSPolicy(mail.NoTLS), onPort(mail.DefaultPort)}
	}
	return []mail.Option{mail.WithTLSPolicy(mail.TLSMandatory), onPort(mail.DefaultPortTLS)}
}

// check says why a rule's list of addresses cannot be written to. The mailer may be nil.
func (m *Mailer) check(list string) error {
	const most = 20
	if m == nil {
		return fault.Invalidf("email needs a mail server; start every server and worker with --smtp and --mail-from")
	}
	if all, err := netmail.ParseAddressList(list); err != nil || len(all) > most {
		return fault.Invalidf("email must be up to %d addresses with commas between them, and not %s",
			most, fault.Quote(list))
	}
	return nil
}

// send writes to one address. The mailer may be nil.
func (m *Mailer) send(ctx context.Context, address, id string, n Notice) error {
	if err := m.check(address); err != nil {
		return err
	}
	client, err := mail.NewClient(m.host, m.options...)
	if err != nil {
		return err
	}
	message := mail.NewMsg()
	message.FromMailAddress(m.from)
	if err := message.To(address); err != nil {
		return err
	}
	message.Subject(n.title())
	message.SetDateWithValue(n.Timestamp)
	message.SetMessageIDWithValue(id + m.from.Address[strings.LastIndex(m.from.Address, "@"):])
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, n.Text+"\n")
	err = client.DialAndSendWithContext(ctx, message)
	if err == nil || message.IsDelivered() { // Only the farewell can have failed.
		return nil
	}
	refused, isRefused := errors.AsType[*mail.SendError](err)
	return refusal{
		error:   fmt.Errorf("the mail to %s failed: %w", address, err),
		isFinal: isRefused && refused.Reason == mail.ErrSMTPRcptTo && refused.ErrorCode()/100 == 5,
	}
}
