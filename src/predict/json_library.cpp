/* Neither of these allocates, which matters since RapidJSON does not notice if that fails. */
#include "predict/json_library.h"

/* It makes an allocator only if it is given none, and `delete` would need the C++ runtime. */
#define RAPIDJSON_NEW(object) nullptr
#define RAPIDJSON_DELETE(object) static_cast<void>(object)

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>
#include <rapidjson/writer.h>

namespace {

using rapidjson::SizeType;

class relay : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, relay> {
  public:
    relay(tw_json_listener listener, void *user) : listen(listener), context(user) {
    }
    bool Null() const {
        return tell(TW_JSON_NULL);
    }
    bool Bool(bool truth) const {
        return tell(truth ? TW_JSON_TRUE : TW_JSON_FALSE);
    }
    bool RawNumber(const char *text, SizeType length, bool /*copy*/) const {
        return tell(TW_JSON_NUMBER, text, length);
    }
    bool String(const char *text, SizeType length, bool /*copy*/) const {
        return tell(TW_JSON_TEXT, text, length);
    }
    bool StartArray() const {
        return tell(TW_JSON_LIST);
    }
    bool StartObject() const {
        return tell(TW_JSON_OBJECT);
    }
    bool EndArray(SizeType /*count*/) const {
        return tell(TW_JSON_END);
    }
    bool EndObject(SizeType /*count*/) const {
        return tell(TW_JSON_END);
    }

  private:
    bool tell(tw_json_kind kind, const char *text = nullptr, size_t length = 0) const {
        return listen(context, kind, text, length);
    }
    tw_json_listener listen;
    void *context;
};

class locked_stream {
  public:
    using Ch = char;
    explicit locked_stream(FILE *stream) : file(stream) {
    }
    void Put(char c) const {
        putc_unlocked(c, file);
    }
    void Flush() const {
    }

  private:
    FILE *file;
};

} // namespace

const char *tw_json_scan(char *text, tw_json_listener listen, void *context, size_t *offset) {
    rapidjson::CrtAllocator unused;
    rapidjson::Reader reader(&unused);
    rapidjson::InsituStringStream stream(text);
    relay handler(listen, context);
    const auto outcome =
        reader.Parse<rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag>(stream, handler);
    *offset = outcome.IsError() ? outcome.Offset() : stream.Tell();
    return outcome.IsError() ? rapidjson::GetParseError_En(outcome.Code()) : nullptr;
}

void tw_json_quote(const char *text, FILE *stream) {
    rapidjson::CrtAllocator unused;
    locked_stream out(stream);
    rapidjson::Writer<locked_stream>(out, &unused).String(text);
}
