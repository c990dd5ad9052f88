import Expressions
import Platform
import PluginKit

/// The `email` sink, which sends each record as a mail.
package final class EmailSink: BlockingSinkPlugin {
  package static let name = "email"
  package static let summary = "Sends each record as a mail."
  package static let placement = SinkPlacement.oneNode
  package static let takesRetry = true
  package static let bypassesGate = true

  package struct Options: PluginOptions {
    @Option("The server: `smtp://HOST:587`, which uses STARTTLS if it is offered, or `smtps://HOST`.")
    var url: ServerURL<Schemes>
    @Option("Who signs in. By default, the sender's address.") var user: String?
    @Secret("The password. Except on loopback, it is sent only over TLS.") var password: String?
    @Option(TLSOptions.help) var tls: TLSOptions?
    @Option("The sender: `bot@example.com`, or `News <bot@example.com>`.") var sender: MailAddress
    @Option("The recipients.") var to: [MailAddress]
    @Option("The subject. By default, the record's title.") var subject: RecordTemplate?
    @Option("The mail as plain text. By default it shows the record.") var text: RecordTemplate?
    @Option("The mail as HTML. Each result is escaped, unless its expression uses `@html`.") var html: RecordTemplate?
    @Option("For one mail.") var timeout = Duration.seconds(120)

    package init() {}
  }

  enum Schemes: URLSchemes {
    static let plain = (name: "smtp", port: 25)
    static let secure = (name: "smtps", port: 465)
  }

  package static func mistakes(in options: Options) -> [OptionMistake] {
    options.to.isEmpty ? [OptionMistake("a mail needs a recipient", at: .value("to"))] : []
  }

  private let options: Options
  private let context: SinkContext
  private var client: SMTPClient?

  package init(options: Options, context: SinkContext) {
    self.options = options
    self.context = context
  }

  package func write(_ batch: ArraySlice<SinkRecord>) throws -> SinkProgress {
    let record = batch[batch.startIndex]
    let mail: Mail
    do { mail = try self.mail(for: record) } catch { return .refused(error) }
    let client = try client ?? SMTPClient(options, isInterrupted: context.isInterrupted)
    self.client = client
    switch client.send(mail.bytes) {
    case .sent(let refusals):
      for refusal in refusals { context.log.warning("seq \(record.seq): \(refusal)", about: context.name) }
      return .written(through: record)
    case .refused(let error): return .refused(error)
    case .failed(let cause): throw SinkError(cause)
    }
  }

  package func close() { client = nil }

  private func mail(for record: SinkRecord) throws(FetchError) -> Mail {
    let view = RecordView(try record.json())
    let html = try options.html?.text(for: record) { $1.usesHTMLFormat ? $0 : $0.escapedForHTML }
    return Mail(
      sender: options.sender, recipients: options.to, subject: try options.subject?.text(for: record) ?? view.title,
      id: context.idempotencyKey(for: record), date: Instant(unixMilliseconds: record.time),
      text: try options.text?.text(for: record) ?? view.text,
      // Mail programs prefer HTML, so a default one would hide the user's own text.
      html: html ?? (options.text == nil ? view.html : nil))
  }
}
