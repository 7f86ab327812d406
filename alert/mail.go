package alert

import (
	"cmp"
	"context"
	"errors"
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
	security, usualPort := mail.WithTLSPolicy(mail.TLSMandatory), mail.DefaultPortTLS
	switch {
	case u.Scheme == "smtps":
		security, usualPort = mail.WithSSL(), mail.DefaultPortSSL
	case m.host == "localhost" || net.ParseIP(m.host).IsLoopback(): // It seldom has a certificate for that name.
		security, usualPort = mail.WithTLSPolicy(mail.NoTLS), mail.DefaultPort
	case u.User == nil:
		security, usualPort = mail.WithTLSPolicy(mail.TLSOpportunistic), mail.DefaultPort
	}
	port, _ := strconv.Atoi(u.Port()) // Parse has checked that it is digits, if it is there.
	m.options = []mail.Option{security, mail.WithPort(cmp.Or(port, usualPort))}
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

// recipients reads a rule's list. The mailer may be nil.
func (m *Mailer) recipients(list string) ([]*netmail.Address, error) {
	const most = 20
	if m == nil {
		return nil, fault.Invalidf("email needs a mail server; start every server and worker with " +
			"--smtp and --mail-from")
	}
	all, err := netmail.ParseAddressList(list)
	if err != nil || len(all) > most {
		return nil, fault.Invalidf("email must be up to %d addresses with commas between them, and not %s",
			most, fault.Quote(list))
	}
	return all, nil
}

// mail writes to each address apart, so that one which no longer exists does not keep the others from hearing.
// Only a test fails for that.
func (as Alerts) mail(ctx context.Context, list, id string, n Notice) error {
	recipients, err := as.Mailer.recipients(list)
	if err != nil {
		return err
	}
	var refusals []error
	for _, to := range recipients {
		err := as.Mailer.send(ctx, to, id, n)
		refusal, isRefusal := errors.AsType[*mail.SendError](err)
		switch {
		case isRefusal && refusal.Reason == mail.ErrSMTPRcptTo && !refusal.IsTemp():
			as.Log.Warn("the mail server refuses an address", "alert", n.Alert, "error", err)
			refusals = append(refusals, err)
		case err != nil:
			return err
		}
	}
	if len(refusals) == len(recipients) || n.State == testState {
		return errors.Join(refusals...)
	}
	return nil
}

func (m *Mailer) send(ctx context.Context, to *netmail.Address, id string, n Notice) error {
	client, err := mail.NewClient(m.host, m.options...)
	if err != nil {
		return err
	}
	message := mail.NewMsg()
	message.FromMailAddress(m.from)
	message.ToMailAddress(to)
	message.Subject(n.title())
	message.SetDateWithValue(n.Timestamp)
	message.SetMessageIDWithValue(id + m.from.Address[strings.LastIndex(m.from.Address, "@"):])
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetBodyString(mail.TypeTextPlain, n.Text+"\n")
	return client.DialAndSendWithContext(ctx, message)
}
