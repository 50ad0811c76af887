"""How a message's JSON is compressed in the journal."""

import zstandard

# Text that most messages share, which lets even short ones compress. It is part of the format:
# changing one character makes every journal unreadable.
_COMMON_TEXT = zstandard.ZstdCompressionDict(
    b'","round":1,"revision":17,"result":"*"}'
    b'","white":{"name":"","rating":2,"title":"GM","fide_id":null,"birth_year":null,"team":""},'
    b'"black":{"name":"","year":202,"time_control":"40/5400+30:1800+30","start_fen":null,'
    b'"moves":[""],"clocks":[null],"flags":[]'
    b'","outcome":"","state":"live-","model":0.,"model_se":0.00,"bid":0.,"ask":0.,"mid":0.,'
    b'"gap":-0.0,"withheld":null,"book_time":"'
    b'","engine":"Stockfish 1","search":{"nodes":10000,"depth":,"scores":[],"by_depth":['
    b"The engine has only lately swung White's way, The game has swung back and forth, "
    b"Most of the pieces are still on the board, Black has several good moves, Nobody is "
    b"repeating moves, White has minutes left and Black has , so a draw is points less likely."
    b'"},{"name":"material","white":-0.0,"draw":0.0,"black":-0.0,"text":", so a White win is '
    b'points more likely."},{"name":"momentum"},{"name":"difficulty"},{"name":"clocks"}],'
    b'{"event":"-replay","feed":17,"origin":"synthetic","event_time":"202Z","observed_at":"202Z",'
    b'"produced_at":"202Z","game":"","ply":,"line":"","move":"","white":0.,"draw":0.,"black":0.,'
    b'"anchor_white":0.,"anchor_draw":0.,"anchor_black":0.,"tier":"light","model":"light-",'
    b'"nodes":10000,"thinking":0.0,"current":true,"revision":17,"result":"*","factors":[{"name":"',
    zstandard.DICT_TYPE_RAWCONTENT,
)


class Compressor:
    """The compressor of message bodies, for one thread at a time."""

    def __init__(self) -> None:
        self._compressor = zstandard.ZstdCompressor(dict_data=_COMMON_TEXT)
        self._decompressor = zstandard.ZstdDecompressor(_COMMON_TEXT)

    def pack(self, text: bytes) -> bytes:
        return self._compressor.compress(text)

    def unpack(self, body: bytes) -> bytes:
        return self._decompressor.decompress(body)
