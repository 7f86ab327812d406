package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/prequel/prequel/engine"
	"github.com/prequel/prequel/internal/allow"
	"github.com/prequel/prequel/internal/duration"
	"github.com/prequel/prequel/store"
)

// forChat keeps a name in the data from becoming a mention or a disguised link in a chat tool.
var forChat = strings.NewReplacer("<", "&lt;", ">", "&gt;", "@", "@\u200b", "](", "]\u200b(")

// webhookClient follows no redirect, which would turn the POST into a GET.
var webhookClient = http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// post signs a notice as https://www.standardwebhooks.com says.
func (as Alerts) post(ctx context.Context, a store.Alert, id string, n Notice) error {
	u, err := as.Allowed.URL(a.Webhook)
	if err != nil {
		return err
	}
	n.Text = forChat.Replace(n.Text)
	var fields any = n
	if a.Format == "text" {
		fields = map[string]string{"text": n.Text}
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	signer, err := webhooks.NewWebhook(a.Secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, u.String(), bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Prequel/"+engine.Version())
	request.Header.Set(webhooks.HeaderWebhookID, id)
	request.Header.Set(webhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(webhooks.HeaderWebhookSignature, signature)
	response, err := webhookClient.Do(request)
	if err != nil {
		return fmt.Errorf("the webhook could not be reached: %w", allow.Cause(err))
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode/100 == 2 {
		return nil
	}
	return refusalOf(response)
}

// refusalOf quotes the start of an answer, which is where a chat tool says what it does not like.
func refusalOf(response *http.Response) error {
	const mostQuoted, forever = 300, 100 * 365 * 24 * time.Hour
	reason := fmt.Sprintf("the webhook answered with the status %d %s", response.StatusCode,
		http.StatusText(response.StatusCode))
	start, _ := io.ReadAll(io.LimitReader(response.Body, mostQuoted)) // The status says enough.
	text := oneLine(strings.Map(printable, string(start)))
	if text != "" && !strings.HasPrefix(http.DetectContentType(start), "text/html") { // A page starts with no news.
		reason += " and “" + text + "”"
	}
	if response.StatusCode == http.StatusGone {
		return refusal{error: errors.New(reason + ", so it gets nothing more until a test is delivered"), wait: forever}
	}
	return refusal{error: errors.New(reason), wait: duration.RetryAfter(response.Header)}
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return ' '
}
