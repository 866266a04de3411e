---
# A simulated card is too hot, and a real web server takes the message.
scenario:
  name: alert
