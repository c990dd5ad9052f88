import Platform
import PluginKit

/// Follows the commands and replies for one mail. libcurl's own result does not tell a mail that can never be
/// delivered from a server that must be waited for.
struct SMTPDialogue {
  enum Outcome: Equatable {
    /// - Parameter refusals: a sentence for each recipient that the server would not take.
    case sent(refusals: [String])
    case refused(FetchError)
    /// The mail is to be tried again.
    case failed(String)
  }

  private enum Stage: Equatable {
    case connecting, startingTLS, signingIn, sender, message, quitting
    case recipient(String)
  }

  private struct Refusal {
    let stage: Stage
    let code: Int
    let words: String

    /// 530 says that we have not signed in, which is not the mail's fault.
    var isFinal: Bool { code >= 500 && code != 530 }

    var description: String {
      let subject =
        switch stage {
        case .connecting, .quitting: "the connection"
        case .startingTLS: "TLS"
        case .signingIn: "the sign-in"
        case .sender: "the sender"
        case .recipient(let address): "the recipient \(address)"
        case .message: "the mail"
        }
      return "the server refuses \(subject): \(code) \(words.shortened(to: 500))"
    }
  }

  private let recipientCount: Int
  private var stage = Stage.connecting
  /// The lines so far of a reply that has several.
  private var words = ""
  /// Set if the last command was refused.
  private var refusal: Refusal?
  private var refusedRecipients: [Refusal] = []

  init(recipientCount: Int) { self.recipientCount = recipientCount }

  mutating func note(command: String) {
    let verb = command.prefix { $0.isLetter }
    if verb != "QUIT" { refusal = nil }
    switch verb {
    case "EHLO", "HELO": stage = .connecting
    case "STARTTLS": stage = .startingTLS
    case "AUTH": stage = .signingIn
    case "MAIL": stage = .sender
    case "RCPT": stage = .recipient(String(command.drop { $0 != "<" }.dropFirst().prefix { $0 != ">" }))
    case "DATA": stage = .message
    case "QUIT": stage = .quitting
    default: break
    }
  }

  /// - Returns: false if libcurl would go on after this reply, but must not.
  mutating func note(reply line: Bytes) -> Bool {
    guard stage != .quitting, let code = Int(Bytes(line.prefix(3)).text) else { return true }
    if words.utf8.count < 2000 { words += " " + Bytes(line.dropFirst(4)).text }
    guard line.dropFirst(3).first != UInt8(ascii: "-") else { return true }
    let reply = Refusal(stage: stage, code: code, words: exchange(&words, with: ""))
    if code >= 400 || stage == .startingTLS && code != 220 { refusal = reply } else { return true }
    switch stage {
    // libcurl would go on in the clear.
    case .startingTLS: return false
    case .recipient:
      // libcurl would send to the others, and this recipient would lose the mail or they would get it twice.
      guard reply.isFinal else { return false }
      refusedRecipients.append(reply)
      refusal = nil
      return true
    default: return true
    }
  }

  /// - Parameter error: what libcurl says, or nil if the server has taken the mail.
  func outcome(error: String?) -> Outcome {
    guard let error else { return .sent(refusals: refusedRecipients.map(\.description)) }
    if refusedRecipients.count == recipientCount, let last = refusedRecipients.last {
      return .refused(undeliverable(last))
    }
    guard let refusal else { return .failed(error) }
    // A refused sender would cost every mail, so it is waited for. Only 552, too large, is about this one.
    let isAboutMail = refusal.stage == .message || refusal.stage == .sender && refusal.code == 552
    return isAboutMail && refusal.isFinal ? .refused(undeliverable(refusal)) : .failed(refusal.description)
  }

  private func undeliverable(_ refusal: Refusal) -> FetchError {
    FetchError(.plugin, refusal.description, status: refusal.code)
  }
}
