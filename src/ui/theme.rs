//! Colours, fonts and sizes, named by purpose.

use egui::{
    Color32, Context, CornerRadius, FontData, FontDefinitions, FontFamily, FontId, Stroke, TextStyle, Theme, Ui, vec2,
};

use crate::finding::Severity;
use crate::syntax::Token;

pub const ROW_HEIGHT: f32 = 24.0;
pub const MARGIN: i8 = 14;
pub const RADIUS: u8 = 6;

pub struct Palette {
    pub panel: Color32,
    /// Behind code and text fields.
    pub well: Color32,
    pub border: Color32,
    pub button: Color32,
    pub selected_row: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub faint: Color32,
    pub accent: Color32,
    pub accent_text: Color32,
    pub on_accent: Color32,
    pub printed: Color32,
    /// The thread that Trace follows, and its values.
    pub followed: Color32,
    pub error: Color32,
    pub warning: Color32,
    pub selection: Color32,
    /// Black, red, green, yellow, blue, magenta, cyan and white; then the bright ones.
    pub terminal: [Color32; 16],
    keyword: Color32,
    literal: Color32,
    builtin: Color32,
}

const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

const DARK: Palette = Palette {
    panel: rgb(0x1c1e22),
    well: rgb(0x15171a),
    border: rgb(0x2f333a),
    button: rgb(0x2b2f37),
    selected_row: rgb(0x282c35),
    text: rgb(0xe3e5e8),
    muted: rgb(0x9299a4),
    faint: rgb(0x656c78),
    accent: rgb(0x76b900),
    accent_text: rgb(0xa2d43c),
    on_accent: rgb(0x111400),
    printed: rgb(0x4f8010),
    followed: rgb(0x74b4ff),
    error: rgb(0xf2705f),
    warning: rgb(0xe8b860),
    selection: rgb(0x2f4468),
    terminal: [
        rgb(0x1c1e22),
        rgb(0xf2705f),
        rgb(0x8cc63f),
        rgb(0xe8b860),
        rgb(0x5f9ff0),
        rgb(0xc792ea),
        rgb(0x4fc1d8),
        rgb(0xc9cdd4),
        rgb(0x747c89),
        rgb(0xff9384),
        rgb(0xa9dc5c),
        rgb(0xf7d288),
        rgb(0x8dbcff),
        rgb(0xdcb2f7),
        rgb(0x86e1f2),
        rgb(0xffffff),
    ],
    keyword: rgb(0xc792ea),
    literal: rgb(0xe5b672),
    builtin: rgb(0x5ccfe6),
};

const LIGHT: Palette = Palette {
    panel: rgb(0xf4f5f7),
    well: rgb(0xffffff),
    border: rgb(0xd8dbe1),
    button: rgb(0xe3e6eb),
    selected_row: rgb(0xe2e6ee),
    text: rgb(0x1d2126),
    muted: rgb(0x5c6470),
    faint: rgb(0x8b929d),
    accent: rgb(0x76b900),
    accent_text: rgb(0x447000),
    on_accent: rgb(0x111400),
    printed: rgb(0x5a9410),
    followed: rgb(0x1f62c4),
    error: rgb(0xc8321f),
    warning: rgb(0x96620a),
    selection: rgb(0xc4d9fb),
    terminal: [
        rgb(0x14171b),
        rgb(0xc8321f),
        rgb(0x4a8a0c),
        rgb(0xa8700c),
        rgb(0x2563c9),
        rgb(0x8339bd),
        rgb(0x0d8ea8),
        rgb(0xa4aab4),
        rgb(0x5c6470),
        rgb(0xe0483a),
        rgb(0x5a9a14),
        rgb(0xb98413),
        rgb(0x3b7be0),
        rgb(0x9b52d6),
        rgb(0x189db8),
        rgb(0xc4c9d1),
    ],
    keyword: rgb(0x8339bd),
    literal: rgb(0xa05a00),
    builtin: rgb(0x06748c),
};

pub const NOT_A_NUMBER: Color32 = rgb(0xff3fa4);
pub const INFINITE: Color32 = rgb(0xff8a1f);
pub const CATEGORIES: [Color32; 8] = [
    rgb(0x5a9410),
    rgb(0x3b82d6),
    rgb(0xd9822b),
    rgb(0x9b6bd6),
    rgb(0x1fa8a0),
    rgb(0xd6588f),
    rgb(0xb5a61c),
    rgb(0x8a6f52),
];

/// A few threads among many green ones. It is brighter than they are in both themes.
pub const RARE: Color32 = rgb(0xffb02e);

/// From dark violet to yellow, growing evenly lighter, for `share` from 0 to 1.
pub fn heat(share: f64) -> Color32 {
    gradient(&[rgb(0x3d1a78), rgb(0x33589c), rgb(0x1f918d), rgb(0x62c65c), rgb(0xf6e626)], share)
}

/// From blue through near white to red.
pub fn diverging(share: f64) -> Color32 {
    gradient(&[rgb(0x1d4f9e), rgb(0x7fb0de), rgb(0xf2f2f0), rgb(0xe8967a), rgb(0xa81d28)], share)
}

fn gradient(stops: &[Color32], share: f64) -> Color32 {
    let along = share.clamp(0.0, 1.0) as f32 * (stops.len() - 1) as f32;
    let below = (along as usize).min(stops.len() - 2);
    stops[below].lerp_to_gamma(stops[below + 1], along - below as f32)
}

/// Ties a source line to its instructions.
pub fn of_line(line: u32) -> Color32 {
    CATEGORIES[line as usize % CATEGORIES.len()]
}

/// Where a value lies in a range, from 0 to 1. Halved, so that the widest range of doubles does not overflow.
pub fn share_of(value: f64, (low, high): (f64, f64)) -> f64 {
    if low < high { (value / 2.0 - low / 2.0) / (high / 2.0 - low / 2.0) } else { 0.5 }
}

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

impl Palette {
    pub fn token(&self, token: Token) -> Color32 {
        match token {
            Token::Plain => self.text,
            Token::Comment => self.muted,
            Token::Keyword => self.keyword,
            Token::Text | Token::Number => self.literal,
            Token::Qualifier => self.accent_text,
            Token::Builtin => self.builtin,
        }
    }

    pub fn severity(&self, severity: Severity) -> Color32 {
        match severity {
            Severity::Error => self.error,
            Severity::Warning => self.warning,
            Severity::Note => self.builtin,
        }
    }

    pub fn line(&self) -> Stroke {
        Stroke::new(1.0, self.border)
    }
}

pub fn body() -> FontId {
    FontId::proportional(13.0)
}

pub fn small() -> FontId {
    FontId::proportional(11.5)
}

pub fn code() -> FontId {
    FontId::monospace(13.0)
}

pub fn strong(size: f32) -> FontId {
    FontId::new(size, FontFamily::Name("strong".into()))
}

/// Takes effect from the next frame.
pub fn install(context: &Context) {
    let mut fonts = FontDefinitions::default();
    let bundled: [(&str, &[u8]); 3] = [
        ("regular", include_bytes!("../../assets/fonts/Inter-Regular.otf")),
        ("strong", include_bytes!("../../assets/fonts/Inter-SemiBold.otf")),
        ("code", include_bytes!("../../assets/fonts/JetBrainsMono-Regular.ttf")),
    ];
    fonts.font_data.extend(bundled.map(|(name, bytes)| (name.into(), FontData::from_static(bytes).into())));
    let fallbacks = fonts.families[&FontFamily::Proportional].clone();
    for (family, own) in [
        (FontFamily::Proportional, ["regular", "code"]),
        (strong(0.0).family, ["strong", "code"]),
        (FontFamily::Monospace, ["code", "regular"]),
    ] {
        fonts.families.insert(family, own.map(str::to_owned).into_iter().chain(fallbacks.clone()).collect());
    }
    context.set_fonts(fonts);
    for (theme, palette) in [(Theme::Dark, &DARK), (Theme::Light, &LIGHT)] {
        context.style_mut_of(theme, |style| restyle(style, palette));
    }
}

fn restyle(style: &mut egui::Style, palette: &Palette) {
    let sizes = [
        (TextStyle::Body, body()),
        (TextStyle::Button, body()),
        (TextStyle::Small, small()),
        (TextStyle::Monospace, code()),
        (TextStyle::Heading, strong(16.0)),
    ];
    style.text_styles.extend(sizes);
    style.spacing.item_spacing = vec2(8.0, 8.0);
    style.spacing.button_padding = vec2(12.0, 6.0);
    style.spacing.interact_size.y = 28.0;
    // A scroll bar has the text's colour, which would glare at full strength.
    style.spacing.scroll.dormant_handle_opacity = 0.2;
    style.spacing.scroll.active_handle_opacity = 0.3;
    style.spacing.scroll.interact_handle_opacity = 0.45;
    style.interaction.selectable_labels = false;

    let visuals = &mut style.visuals;
    visuals.panel_fill = palette.panel;
    visuals.window_fill = palette.panel;
    visuals.extreme_bg_color = palette.well;
    visuals.window_stroke = palette.line();
    // A field's hint must not pass for its value.
    visuals.weak_text_color = Some(palette.faint);
    visuals.selection.bg_fill = palette.selection;
    visuals.selection.stroke = Stroke::new(1.0, palette.text);
    visuals.menu_corner_radius = CornerRadius::same(8);
    // A blinking cursor would keep an idle window repainting.
    visuals.text_cursor.blink = false;
    visuals.text_cursor.stroke = Stroke::new(1.5, palette.text);
    let lit = palette.button.lerp_to_gamma(palette.text, 0.1);
    let widgets = &mut visuals.widgets;
    for (state, fill) in [
        (&mut widgets.noninteractive, palette.panel),
        (&mut widgets.inactive, palette.button),
        (&mut widgets.hovered, lit),
        (&mut widgets.active, lit),
        (&mut widgets.open, lit),
    ] {
        state.bg_fill = fill;
        state.weak_bg_fill = fill;
        state.expansion = 0.0;
        state.bg_stroke = palette.line();
        state.fg_stroke = Stroke::new(1.3, palette.text);
        state.corner_radius = CornerRadius::same(RADIUS);
    }
    widgets.active.bg_stroke = Stroke::new(1.0, palette.muted);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_look_the_same_whatever_their_neighbours() {
        let context = Context::default();
        install(&context);
        let output = context.run_ui(Default::default(), |ui| {
            for font in [body(), strong(13.0), code()] {
                let heights = |text: &str| -> Vec<f32> {
                    let galley = ui.painter().layout_no_wrap(text.into(), font.clone(), Color32::WHITE);
                    galley.rows[0].glyphs.iter().map(|glyph| glyph.uv_rect.size.y).collect()
                };
                for (text, index) in [("512x512", 3), ("a->b", 1), ("k<<<1", 1)] {
                    assert_eq!(heights(text)[index], heights(&text[index..=index])[0], "{text} in {font:?}");
                }
            }
        });
        output.drop_without_applying_deltas();
    }
}
