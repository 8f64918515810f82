// Cuts PTX into words, strings and signs. Any bytes will do. C++98.
#pragma once
#include <algorithm>
#include <string>

namespace kernelpad {
namespace ptx {

struct Token {
    std::string text;  // empty at the end
    size_t begin, end;
    unsigned line;
};

class Tokens {
public:
    explicit Tokens(const std::string &text) : text_(text), at_(0), line_(1)
    {
        advance();
        last_ = next_;
    }

    const Token &peek() const { return next_; }
    const Token &last() const { return last_; }
    bool atEnd() const { return next_.text.empty(); }

    const Token &take()
    {
        last_ = next_;
        advance();
        return last_;
    }

    bool takeIf(const char *text)
    {
        if (next_.text != text) return false;
        take();
        return true;
    }

    // Some directives end with their line, and have no semicolon.
    bool lineGoesOn() const { return !atEnd() && next_.line == last_.line; }

private:
    const std::string &text_;
    size_t at_;
    unsigned line_;
    Token next_, last_;

    bool startsWith(const char *start) const { return text_[at_] == start[0] && !text_.compare(at_, 2, start); }

    static bool isWordByte(char byte)
    {
        const char lower = byte | 0x20;
        const bool isAlphanumeric = (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9');
        return isAlphanumeric || byte == '_' || byte == '$' || byte == '%' || byte == '.';
    }

    void moveTo(size_t place)
    {
        place = std::min(place, text_.size());
        line_ += std::count(text_.begin() + at_, text_.begin() + place, '\n');
        at_ = place;
    }

    void skipSpaceAndComments()
    {
        while (at_ < text_.size()) {
            if ((unsigned char)text_[at_] <= ' ') {
                line_ += text_[at_++] == '\n';
            } else if (text_[at_] == '#' || startsWith("//")) {
                moveTo(text_.find('\n', at_));
            } else if (startsWith("/*")) {
                moveTo(std::min(text_.find("*/", at_ + 2), text_.size()) + 2);
            } else {
                return;
            }
        }
    }

    void skipString()
    {
        size_t end = at_ + 1;
        while (end < text_.size() && text_[end] != '"' && text_[end] != '\n') end += text_[end] == '\\' ? 2 : 1;
        moveTo(end + 1);
    }

    // Two colons belong to a word, as in ld.shared::cta, and one ends a label.
    void skipWord()
    {
        while (at_ < text_.size()) {
            if (isWordByte(text_[at_])) at_++;
            else if (startsWith("::")) at_ += 2;
            else return;
        }
    }

    void advance()
    {
        skipSpaceAndComments();
        next_.begin = at_;
        next_.line = line_;
        if (at_ < text_.size()) {
            if (text_[at_] == '"') skipString();
            else if (isWordByte(text_[at_])) skipWord();
            else at_++;
        }
        next_.end = at_;
        next_.text.assign(text_, next_.begin, at_ - next_.begin);
    }
};

}  // namespace ptx
}  // namespace kernelpad
