// The sink Webhook.
