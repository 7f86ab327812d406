package alert

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/prequel/prequel/allow"
	"github.com/prequel/prequel/engine"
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
	body, err := json.Marshal(n)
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
		return allow.Cause(err)
	}
	_ = response.Body.Close() // Only the status counts.
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the receiver answered with the status %d %s", response.StatusCode,
			http.StatusText(response.StatusCode))
	}
	return nil
}
