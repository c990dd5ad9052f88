import CCurl
import Platform
import PluginKit
import Transport

/// Sends mails to one server and one list of recipients, through libcurl. It blocks, and keeps its connection.
final class SMTPClient {
  private let handle: UnsafeMutableRawPointer
  private let server: String
  private let recipientCount: Int
  private let password: Secrets
  private let isInterrupted: () -> Bool
  private let errorText = UnsafeMutablePointer<CChar>.allocate(capacity: Int(CURL_ERROR_SIZE))
  private var recipients: UnsafeMutablePointer<curl_slist>?
  private var dialogue = SMTPDialogue(recipientCount: 0)
  private var unsent = Bytes()[...]

  init(_ options: EmailSink.Options, isInterrupted: @escaping () -> Bool) throws(SinkError) {
    guard let handle = curl_easy_init() else { throw SinkError("libcurl could not start") }
    let secret = (options.password ?? options.url.password).flatMap { $0.isEmpty ? nil : $0 }
    self.handle = handle
    server = options.url.origin
    recipientCount = options.to.count
    password = Secrets(secret.map { [$0] } ?? [])
    self.isInterrupted = isInterrupted
    setConnection(options, needsTLS: secret != nil && !options.url.address.isLoopback)
    if let secret {
      curl_set_text(handle, CURLOPT_USERNAME, options.user ?? options.url.user ?? options.sender.address)
      curl_set_text(handle, CURLOPT_PASSWORD, secret)
      curl_set_text(handle, CURLOPT_LOGIN_OPTIONS, "AUTH=PLAIN;AUTH=LOGIN")
    }
    for recipient in options.to { recipients = curl_slist_append(recipients, "<\(recipient.address)>") }
    curl_set_text(handle, CURLOPT_MAIL_FROM, "<\(options.sender.address)>")
    curl_set_pointer(handle, CURLOPT_MAIL_RCPT, recipients)
    curl_set_number(handle, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1)
    curl_set_number(handle, CURLOPT_UPLOAD, 1)
    setCallbacks()
  }

  deinit {
    // The goodbye must not call back into this object.
    curl_easy_reset(handle)
    curl_easy_cleanup(handle)
    curl_slist_free_all(recipients)
    errorText.deallocate()
  }

  func send(_ mail: Bytes) -> SMTPDialogue.Outcome {
    dialogue = SMTPDialogue(recipientCount: recipientCount)
    unsent = mail[...]
    errorText.initialize(to: 0)
    curl_set_size(handle, CURLOPT_INFILESIZE_LARGE, curl_off_t(mail.count))
    let code = curl_easy_perform(handle)
    let detail = errorText.pointee == 0 ? String(cString: curl_easy_strerror(code)) : String(cString: errorText)
    let outcome = dialogue.outcome(error: code == CURLE_OK ? nil : detail)
    guard case .failed(let cause) = outcome else { return outcome }
    // A server may repeat the password that it refuses.
    return .failed("\(server): \(password.masked(cause))")
  }

  private func setConnection(_ options: EmailSink.Options, needsTLS: Bool) {
    let milliseconds = Int(Int32(clamping: max(1, options.timeout.inMilliseconds)))
    curl_set_text(handle, CURLOPT_URL, server)
    // The proxy variables are for HTTP.
    curl_set_text(handle, CURLOPT_PROXY, "")
    curl_set_number(handle, CURLOPT_NOSIGNAL, 1)
    curl_set_number(handle, CURLOPT_TIMEOUT_MS, milliseconds)
    curl_set_number(handle, CURLOPT_CONNECTTIMEOUT_MS, min(milliseconds, 30_000))
    curl_set_number(handle, CURLOPT_SERVER_RESPONSE_TIMEOUT, max(1, milliseconds / 1000))
    curl_set_number(handle, CURLOPT_USE_SSL, Int((needsTLS ? CURLUSESSL_ALL : CURLUSESSL_TRY).rawValue))
    curl_set_pointer(handle, CURLOPT_ERRORBUFFER, errorText)
    (options.tls?.files ?? TLSFiles()).apply(to: handle, settings: NetworkSettings())
  }

  private func setCallbacks() {
    curl_set_mail_callbacks(
      handle, Unmanaged.passUnretained(self).toOpaque(),
      { buffer, _, size, client in
        SMTPClient.at(client)?.fill(UnsafeMutableRawBufferPointer(start: buffer, count: size)) ?? 0
      },
      { line, _, count, client in
        SMTPClient.at(client)?.dialogue.note(reply: Bytes(UnsafeRawBufferPointer(start: line, count: count))) == true
          ? count : 0
      },
      { _, kind, line, count, client in
        guard kind == CURLINFO_HEADER_OUT else { return 0 }
        SMTPClient.at(client)?.dialogue.note(command: Bytes(UnsafeRawBufferPointer(start: line, count: count)).text)
        return 0
      },
      { client, _, _, _, _ in SMTPClient.at(client)?.isInterrupted() == true ? 1 : 0 })
  }

  private static func at(_ pointer: UnsafeMutableRawPointer?) -> SMTPClient? {
    pointer.map { Unmanaged.fromOpaque($0).takeUnretainedValue() }
  }

  private func fill(_ buffer: UnsafeMutableRawBufferPointer) -> Int {
    let part = unsent.prefix(buffer.count)
    part.withUnsafeBytes { buffer.copyMemory(from: $0) }
    unsent = unsent.dropFirst(part.count)
    return part.count
  }
}
